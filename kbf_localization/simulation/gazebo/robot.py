"""What Gazebo lacks for a robot in a World: a UWB tag, and a driver. Both work from the true pose."""

import math
from collections.abc import Iterator
from itertools import cycle

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.simulation.gazebo.world import World

RANGE_NOISE = 0.1  # m
ANTENNA_DELAY = 0.05  # m, the RMS of the anchors' own biases, as in `Scenario`
WALL_EXCESS = (0.3, 1.0)  # m that each wall in the way adds, drawn evenly

SPEED, TURN_RATE = 0.6, 1.0  # m/s, rad/s
STEERING = 1.5  # rad/s for each radian off course
ARRIVED = 0.5  # m from a waypoint
CLEARANCE = 0.35  # m between the robot's centre and a wall
CARRIED = 0.5  # m between two poses, beyond which the robot did not drive there


class Tag:
    """Ranges to one anchor at a time, in turn."""

    def __init__(self, world: World, seed: int) -> None:
        self._world = world
        self._rng = np.random.default_rng(seed)
        draw = self._rng.normal(size=len(world.anchors))
        self._biases = dict(zip(world.anchors.ids, ANTENNA_DELAY * draw / np.sqrt(np.mean(draw**2)), strict=True))
        self._turns: Iterator[tuple[str, Array]] = cycle(zip(world.anchors.ids, world.anchors.positions, strict=True))

    def read(self, position: Array, world_R_base: Array) -> tuple[str, float]:
        name, anchor = next(self._turns)
        tag = position + world_R_base @ self._world.tag
        excess = self._rng.uniform(*WALL_EXCESS, self._world.walls_between(tag, anchor)).sum()
        return name, self._rng.normal(math.dist(tag, anchor) + self._biases[name] + excess, RANGE_NOISE)


class Driver:
    """Follows the route, and rejoins it at the nearest waypoint in plain view after being put down elsewhere."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._goal = 0
        self._last = np.full(3, np.inf)

    def command(self, position: Array, world_R_base: Array) -> tuple[float, float]:
        """Speed and turn rate."""
        route = self._world.route
        if math.dist(position, self._last) > CARRIED:
            self._goal = min(range(len(route)), key=lambda goal: self._difficulty(position, route[goal]))
        self._last = position
        if math.dist(position[:2], route[self._goal][:2]) < ARRIVED:
            self._goal = (self._goal + 1) % len(route)
        ahead, left, _ = (route[self._goal] - position) @ world_R_base
        off_course = math.atan2(left, ahead)
        return SPEED * max(1.0 - abs(off_course), 0.0), min(max(STEERING * off_course, -TURN_RATE), TURN_RATE)

    def _difficulty(self, position: Array, goal: Array) -> tuple[int, int, float]:
        """Walls hit, then walls grazed, then distance."""
        hit, grazed = (self._world.walls_between(position, goal, margin) for margin in (0.01, CLEARANCE))
        return hit, grazed, math.dist(position, goal)
