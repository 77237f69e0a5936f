"""The fuzzer's target, under seeded damage."""

import random
import struct

import fuzz
import pytest

EXTREMES = (float("nan"), float("inf"), -1e308, 1e256, 1e150, 1e30, 1e9, -1.0, 1e-300)


@pytest.mark.parametrize("mode", range(len(fuzz.MODES)))
def test_damaged_messages_never_give_nan(mode):
    sound, chance = fuzz.seed(mode), random.Random(mode)
    assert fuzz.run(sound) >= 3
    for _ in range(15):
        data = bytearray(sound)
        for _ in range(chance.choice((3, 30))):
            at = chance.randrange(1, len(data) - 8)
            patch = struct.pack("<d", chance.choice(EXTREMES)) if chance.random() < 0.7 else chance.randbytes(1)
            data[at : at + len(patch)] = patch
        fuzz.run(bytes(data))
