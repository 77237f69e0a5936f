"""Files appear whole or not at all, and the rule for those that are already there."""

import pytest

from kbf_localization.errors import InputError
from kbf_localization.io.files.atomic import write_file
from kbf_localization.io.files.outputs import LEDGER, output_folder, write_outputs


def tree(folder):
    paths = (path for path in folder.rglob("*") if path.name != LEDGER)
    return {str(path.relative_to(folder)): path.is_file() and path.read_text() for path in paths}


def write(out, *names, text="new", author="replay", fail=False):
    with output_folder(out, author) as stage:
        for name in names:
            write_file(stage / name, text)
        if fail:
            raise KeyboardInterrupt


def test_results_replace_the_authors_earlier_ones_and_nothing_else(tmp_path):
    write(tmp_path, "result", "other", "bag/stale", text="old")
    write(tmp_path, "result", "bag/data")
    assert tree(tmp_path) == {"result": "new", "other": "old", "bag": False, "bag/data": "new"}
    write(tmp_path, "result", "other", text="newest", author="survey")
    assert (tree(tmp_path)["result.1.bak"], tree(tmp_path)["other.1.bak"]) == ("new", "old")


def test_no_kept_file_is_written_over(tmp_path):
    (tmp_path / "map.1.bak").symlink_to("nowhere")
    (tmp_path / "map.2.bak").mkdir()
    told = []
    for number, original in enumerate([b"first \xff", b"", b"third"], 3):
        (tmp_path / "map").write_bytes(original)
        write_outputs({tmp_path / "map": "new"}, "survey", told.append)
        assert told.pop().endswith(f"map.{number}.bak.")
    assert [(tmp_path / f"map.{number}.bak").read_bytes() for number in (3, 4, 5)] == [b"first \xff", b"", b"third"]
    assert (tmp_path / "map.1.bak").is_symlink()


@pytest.mark.parametrize("ledger", [None, b"", b"\xff\0\t\t'result'"])
def test_a_lost_or_damaged_ledger_loses_nothing(tmp_path, ledger):
    write(tmp_path, "result", "same", text="old")
    (tmp_path / LEDGER).unlink()
    if ledger is not None:
        (tmp_path / LEDGER).write_bytes(ledger)
    write(tmp_path, "same", text="old")
    for text in "new", "newest":
        write(tmp_path, "result", text=text)
    assert tree(tmp_path) == {"result": "newest", "same": "old", "result.1.bak": "old"}


def test_a_folder_that_has_moved_still_knows_its_results(tmp_path):
    write(tmp_path / "a", "result", "né\tw", text="old")
    write((tmp_path / "a").rename(tmp_path / "b"), "result", "né\tw")
    assert tree(tmp_path / "b") == {"result": "new", "né\tw": "new"}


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
    write_file(tmp_path / "link", "old")
    write_outputs({tmp_path / "link": "new"}, "tune")
    assert tree(tmp_path) == {"real": "new", "link": "new", "real.1.bak": "old"}
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_a_link_among_the_results_is_kept_and_not_followed(tmp_path):
    write_file(tmp_path / "real", "mine")
    (tmp_path / "result").symlink_to("real")
    write(tmp_path, "result")
    assert tree(tmp_path) == {"real": "mine", "result": "new", "result.1.bak": "mine"}
    assert (tmp_path / "result.1.bak").is_symlink()


def test_only_abandoned_staging_folders_are_removed(tmp_path):
    for name in ".kbf-abandoned/stage/estimate.csv", ".kbf-notes/mine":
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("old")
    with output_folder(tmp_path, "survey") as stage:
        (stage / "slow").write_text("new")
        write(tmp_path, "quick")
    assert tree(tmp_path) == {".kbf-notes": False, ".kbf-notes/mine": "old", "slow": "new", "quick": "new"}
