"""Generated detections."""

import numpy as np


def crowd(objects, frames=1500):
    """A minute of boxes that walk to and fro in a full HD image, each missed in one frame of twenty."""
    random = np.random.default_rng(0)
    start, velocity = random.uniform(0, (1920, 1080), (objects, 2)), random.normal(0, 1.5, (objects, 2))
    half = random.uniform(10, 25, (objects, 1)) * (1, 2.5)
    for frame in range(frames):
        centre = start + 150 * np.sin(frame / 150) * velocity
        corners = np.hstack([centre - half, centre + half]) + random.normal(0, 1, (objects, 4))
        yield np.column_stack([corners, random.uniform(0.7, 1, objects)])[random.random(objects) > 0.05]
