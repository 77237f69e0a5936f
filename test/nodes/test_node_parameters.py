"""`ros2 param dump` and `ros2 param load`, by the calls that those commands make."""

from functools import reduce
from pathlib import Path

import pytest
import yaml
from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters, SetParameters
from rclpy.parameter import parameter_dict_from_yaml_file, parameter_value_to_python
from ros_robot import PARAMETERS, write_files

from kbf_localization.io.parameters.load import load_settings

WORLD = Path(__file__).parents[2] / "worlds/hall.sdf"
AWKWARD = """
      tag: {kind: range, topic: tag, landmark: 0x604F, stddev: 5e-06, where: {header.frame_id: 'no'}}
      imu: {kind: imu, topic: imu, use: [vyaw, ax], mount: [1e-06, 0, 0, 0, 0, 0], frame: '007'}
"""


def values(probe, node):
    names = probe.call(ListParameters, f"{node}/list_parameters").result.names
    given = probe.call(GetParameters, f"{node}/get_parameters", names=names).values
    return dict(zip(names, map(parameter_value_to_python, given), strict=True))


def save(probe, node, flat):
    nested = {}
    for name, value in flat.items():
        *groups, key = name.split(".")
        reduce(lambda group, part: group.setdefault(part, {}), groups, nested)[key] = value
    path = probe.folder / "dump.yaml"
    path.write_text(yaml.dump({f"/{node}": {"ros__parameters": nested}}))
    return path


def load(probe, node, flat):
    """The reason for each parameter that was refused."""
    parameters = parameter_dict_from_yaml_file(save(probe, node, flat))
    results = probe.call(SetParameters, f"{node}/set_parameters", parameters=list(parameters.values())).results
    return {name: each.reason for name, each in zip(parameters, results, strict=True) if not each.successful}


@pytest.mark.parametrize(
    ("node", "arguments"),
    [
        ("ukf_node", ["-p", "autostart:=false"]),
        ("tracker_node", []),
        ("targets_node", ["-p", "use_sim_time:=true"]),
        ("sim_node", []),
        ("gazebo_ranges", ["-p", f"world:={WORLD}"]),
    ],
)
def test_every_node_loads_its_own_dump(probe, node, arguments):
    probe.start(node, *arguments)
    dump = values(probe, node)
    assert load(probe, node, dump) == {}
    assert values(probe, node) == dump


def test_a_dump_restores_what_was_changed_and_serves_as_a_parameter_file(probe):
    path = write_files(probe.folder, PARAMETERS + AWKWARD)
    probe.start("ekf_node", "--params-file", path)
    dump = values(probe, "ekf_node")
    changes = {"rate": 5.0, "sensors.uwb.stddev": 0.3, "sensors.tag.stddev": None}
    for wanted in (dump, dump | changes, dump, dump | changes):
        assert load(probe, "ekf_node", wanted) == {}
        assert values(probe, "ekf_node") == wanted

    refused = load(probe, "ekf_node", dump | {"base_frame": "other", "landmarks": None, "gate": None})
    assert refused.keys() == {"base_frame", "landmarks", "gate"}
    assert values(probe, "ekf_node") == dump
    described = probe.call(DescribeParameters, "ekf_node/describe_parameters", names=["motion", "sensors.uwb.stddev"])
    assert [(each.read_only, bool(each.description)) for each in described.descriptors] == [(True, True), (False, True)]

    original, again = load_settings(path), load_settings(save(probe, "ekf_node", dump))
    assert vars(again) | {"sensors": set(again.sensors)} == vars(original) | {"sensors": set(original.sensors)}
