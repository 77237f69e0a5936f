from pathlib import Path

import numpy as np
import pytest

from kbf_localization.errors import InputError
from kbf_localization.estimator.smoothing.spool import Selection, Spool
from kbf_localization.records.estimate import Estimate
from kbf_localization.records.measurement import Measurement


def fields(item):
    values = {name: getattr(item, name) for name in dir(item) if not name.startswith("_")}
    return repr({name: value for name, value in values.items() if not callable(value)})


def measurement(random):
    landmark = [None, "", "A1", "Tür"][random.integers(4)]
    return Measurement(random.integers(9), *random.normal(size=2), landmark).put(0, *random.normal(size=(2, 9)))


def estimate(random):
    made = Estimate(0.0, "")
    for name in (name for name in dir(made) if not name.startswith("_")):
        value = getattr(made, name)
        setattr(made, name, type(value)(random.normal(size=len(value)) if isinstance(value, list) else random.random()))
    return made


@pytest.mark.parametrize(("kind", "make"), [(Measurement, measurement), (Estimate, estimate)])
def test_every_field_comes_back_in_any_order_of_reading_and_writing(kind, make):
    random, spool, items = np.random.default_rng(0), Spool(kind), []
    for _ in range(400):
        items.append(make(random))
        spool.append(items[-1])
        if (index := random.integers(3 * len(items))) < len(items):
            assert fields(spool[index]) == fields(items[index])
    assert list(map(fields, spool)) == list(map(fields, items))
    with pytest.raises(IndexError):
        spool[400]


def test_a_selection_restamps_copies():
    source = [Measurement(number, 0.5, 0.0) for number in range(4)]
    chosen = Selection(source, [3, 0, 2], [1.0, 2.0, 3.0]).take(slice(1, None))
    assert [(each.sensor, each.stamp) for each in (*chosen, chosen[-1])] == [(0, 2.0), (2, 3.0), (2, 3.0)]
    assert [each.stamp for each in chosen.originals()] == [0.5, 0.5]


def test_a_full_disk_is_named_with_the_cure(monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", lambda buffering: Path("/dev/full").open("r+b", buffering))
    spool = Spool(Measurement)
    with pytest.raises(InputError, match=r"No space left.*TMPDIR"):
        for _ in range(1000):
            spool.append(Measurement(0, 0.0, 0.0))
