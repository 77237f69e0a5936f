import pytest

from kbf_localization.errors import InputError
from kbf_localization.io.atomic import staged_folder, write_file


def tree(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_text() for path in folder.rglob("*")}


def write(out, *names, fail=False):
    with staged_folder(out) as stage:
        for name in names:
            write_file(stage / name, "new")
        if fail:
            raise KeyboardInterrupt


def test_results_replace_their_namesakes_and_nothing_else(tmp_path):
    for name in ("result", "notes", "bag/notes"):
        write_file(tmp_path / name, "old")
    write(tmp_path, "result", "bag/data")
    assert tree(tmp_path) == {"result": "new", "notes": "old", "bag": False, "bag/notes": "old", "bag/data": "new"}


@pytest.mark.parametrize("out", [".", "new/folder"])
def test_a_failure_leaves_no_trace(tmp_path, out):
    write_file(tmp_path / "result", "old")
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / out, "result", fail=True)
    assert tree(tmp_path) == {"result": "old"}


@pytest.mark.parametrize("out", [".", "a", "a/below"])
def test_a_clash_is_refused_before_anything_moves(tmp_path, out):
    write_file(tmp_path / "a", "old")
    (tmp_path / "b").mkdir()
    with pytest.raises(InputError, match="another place"):
        write(tmp_path / out, "a", "b")
    assert tree(tmp_path) == {"a": "old", "b": False}


def test_a_file_keeps_its_link_and_permissions(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write_file(tmp_path / "link", "new")
    assert tree(tmp_path) == {"real": "new", "link": "new"}
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600
