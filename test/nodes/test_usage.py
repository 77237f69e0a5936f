"""The executables' own answers, which need no ROS."""

import pytest

from kbf_localization.nodes import main
from kbf_localization.nodes.usage import USAGE, check_usage


@pytest.mark.parametrize("name", USAGE)
def test_help_is_given_in_place_of_starting(name, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", [name, "--help"])
    with pytest.raises(SystemExit) as stopped:
        getattr(main, name)()
    assert stopped.value.code == 0 and f"Usage: {name} " in capsys.readouterr().out


def test_a_bare_parameter_file_is_refused_with_the_cure():
    check_usage("ekf_node", ["--ros-args", "--params-file", "robot.yaml"])
    with pytest.raises(SystemExit, match=r"ekf_node --ros-args --params-file robot\.yaml"):
        check_usage("ekf_node", ["robot.yaml"])
