import pytest

from benchmarks.node_load import STAMP, latency


def output(received, stamp):
    return received, None, bytes(4) + STAMP.pack(int(stamp), round(stamp % 1 * 1e9))


def test_latency_runs_to_the_first_output_that_could_hold_the_input():
    outputs = [output(10.00, 10.00), output(10.02, 10.005), output(10.04, 10.04)]
    assert latency([(10.001, 9.9)], outputs) == pytest.approx(19)  # an output from before it was sent is no answer
    assert latency([(10.01, 10.01)], outputs) == pytest.approx(30)  # nor is one with an older stamp
    assert latency([(10.01, 10.01), (10.05, 10.05)], outputs) == pytest.approx(30)  # the run ended first
