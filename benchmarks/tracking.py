"""The tracker's scores on MOT15 and its speed, beside trackers from PyPI.

pip install -r requirements/bench.txt
KBF_DATA=FOLDER python -m benchmarks.tracking
"""

import os
import time
from pathlib import Path

import click
import motmetrics
import numpy as np

from benchmarks.scenes import crowd
from kbf_localization.io.files.mot import load_detections
from kbf_localization.tracking.sequence import follow
from kbf_localization.tracking.tracker import Tracker

RATE = 25.0  # as `kbf track` assumes
PUBLISHED_SORT = {"TUD-Campus": (62.7, 6), "KITTI-17": (60.2, 9)}  # MOTA and id switches, by Bewley et al.
REPEATS = 3


def our_tracks(frames, rate=RATE, settings=None):
    return {frame: rows[:, [0, 1, 2, 3, 6]] for frame, rows in follow(Tracker("corners", settings), frames, rate)}


def byte_tracks(frames):
    from cjm_byte_track.core import BYTETracker

    tracker, tracks = BYTETracker(), {}
    for frame in range(1, max(frames) + 1):
        found = tracker.update(frames.get(frame, np.empty((0, 5))).copy(), (1, 1), (1, 1))
        tracks[frame] = np.reshape([[*track.tlbr, track.track_id] for track in found], (-1, 5))
    return tracks


def score(tracks, truth):
    """MOTA, id switches and IDF1, with a match at half the intersection over union, as in MOTChallenge."""
    truth = truth[truth[:, 6] > 0]
    events = motmetrics.MOTAccumulator()
    for frame in sorted({*tracks, *truth[:, 0].astype(int)}):
        real, found = truth[truth[:, 0] == frame], tracks.get(frame, np.empty((0, 5)))
        boxes = np.hstack([found[:, :2], found[:, 2:4] - found[:, :2]])
        distance = 1 - motmetrics.distances.boxiou(real[:, None, 2:6], boxes[None])
        events.update(real[:, 1], found[:, 4], np.where(distance > 0.5, np.nan, distance), frame)
    result = motmetrics.metrics.create().compute(events, ["mota", "num_switches", "idf1"], return_dataframe=False)
    return 100 * result["mota"], int(result["num_switches"]), 100 * result["idf1"]


def show_scores(folder):
    print(f"{'':34}MOTA  switches  IDF1")
    for sequence in sorted(folder.iterdir()):
        frames, truth = load_detections(sequence / "det/det.txt"), np.loadtxt(sequence / "gt/gt.txt", delimiter=",")
        for name, run in ("kbf", our_tracks), ("ByteTrack", byte_tracks):
            print("{:16}{:16}{:6.1f}{:10}{:6.1f}".format(sequence.name, name, *score(run(frames), truth)))
        if sequence.name in PUBLISHED_SORT:
            print("{:16}{:16}{:6.1f}{:10}".format(sequence.name, "SORT, published", *PUBLISHED_SORT[sequence.name]))


def contenders(frames):
    """Each tracker's constructor, and the arguments of each `update` in the form that it takes."""
    import ioutrack
    import trackforge
    from cjm_byte_track.core import BYTETracker

    singles = [(rows.astype(np.float32), False) for rows in frames]
    lists = [([([a, b, c - a, d - b], p, 0) for a, b, c, d, p in rows.tolist()],) for rows in frames]
    return {
        "kbf": (Tracker, [(frame / RATE, rows) for frame, rows in enumerate(frames)]),
        "ioutrack SORT": (ioutrack.Sort, singles),
        "ioutrack ByteTrack": (ioutrack.ByteTrack, singles),
        "trackforge SORT": (trackforge.SORT, lists),
        "trackforge ByteTrack": (trackforge.BYTETRACK, lists),
        "cjm ByteTrack": (BYTETracker, [(rows.copy(), (1, 1), (1, 1)) for rows in frames[:20]]),
    }


def frames_a_second(make, calls):
    update = make().update
    start = time.process_time()
    for arguments in calls:
        update(*arguments)
    return len(calls) / (time.process_time() - start)


def show_speed(objects):
    trackers = contenders(list(crowd(objects)))
    runs = [[frames_a_second(*tracker) for tracker in trackers.values()] for _ in range(REPEATS)]
    best = np.max(runs, axis=0)
    print(f"\n{objects} objects: frames a second of CPU time, best of {REPEATS}")
    for name, speed in zip(trackers, best, strict=True):
        print(f"{name:22}{speed:9.0f}")
    print(f"kbf is {best[0] / best[1:].max():.1f} times as fast as the next")


@click.command(help=__doc__)
@click.argument("only", required=False, type=click.Choice(["scores", "speed"]))
def main(only):
    if only != "speed":
        if "KBF_DATA" in os.environ:
            show_scores(Path(os.environ["KBF_DATA"], "mot15"))
        else:
            print("No scores: KBF_DATA does not name the folder that holds mot15.")
    if only != "scores":
        for objects in 10, 200:
            show_speed(objects)


if __name__ == "__main__":
    main()
