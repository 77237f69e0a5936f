"""Tracks a video whose frames are numbered, and in which a frame with no detections is left out."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from kbf_localization.core.arrays import Array
from kbf_localization.tracking.tracker import Tracker


def follow(tracker: Tracker, frames: Mapping[int, Array], rate: float) -> Iterator[tuple[int, Array]]:
    """Each frame's number and tracks."""
    for frame, following in pairwise([*frames, max(frames) + 1]):
        yield frame, tracker.update(frame / rate, frames[frame])
        for empty in range(frame + 1, following):
            tracks = tracker.update(empty / rate, ())
            if not len(tracks):
                break
            yield empty, tracks
