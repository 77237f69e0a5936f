"""`kbf replay` on several bags at once."""

import os

from test_replay import RESULTS, WIRE, drive, kbf_replay, parameters, summary

from kbf_localization.cli.batch import run_batch


def test_each_bag_gets_the_files_of_a_replay_alone_and_a_bad_one_loses_nothing(tmp_path):
    for day, seconds in ("monday", 3.0), ("friday", 5.0):
        (tmp_path / day).mkdir()
        WIRE.write_bag(tmp_path / day / "bag", drive(seconds))
    (tmp_path / "[broken].db3").write_text("not a database")
    first, broken, last = tmp_path / "monday/bag", tmp_path / "[broken].db3", tmp_path / "friday/bag"
    out, options = tmp_path / "out", ("--params", parameters(tmp_path))

    output = kbf_replay(first, out, broken, last, first, *options, status=1)
    table = [line.split() for line in output[output.rindex("Faults") :].splitlines()]
    assert [row[:2] for row in table if len(row) > 1][:3] == [
        ["monday/bag", "tracking"],
        ["[broken].db3", "failed"],
        ["friday/bag", "tracking"],
    ]
    assert f"{summary(out / 'friday/bag')['truth']['rmse']:.3f}" in table[4]
    assert f"Error: {broken}: " in output
    assert output.endswith("1 of 3 bags failed, for the reasons above: [broken].db3\n")
    assert sorted(path.name for path in out.iterdir()) == ["friday", "monday"]

    kbf_replay(last, tmp_path / "alone", *options)
    for name in RESULTS:
        assert (out / "friday/bag" / name).read_bytes() == (tmp_path / "alone" / name).read_bytes()
    assert "failed" not in kbf_replay(first, out, last)


def die_on_the_first(bag, out):
    if bag.name == "0":
        os._exit(1)
    return {"folder": out.name}


def test_a_process_that_dies_takes_no_other_bag_with_it(tmp_path):
    dead, *others = run_batch(die_on_the_first, [tmp_path / str(number) for number in range(3)], tmp_path)
    assert dead.summary is None
    assert str(tmp_path / "0") in dead.text
    assert [each.summary for each in others] == [{"folder": "1"}, {"folder": "2"}]
