"""The true motion: a random smooth tour of turns, straights and stops that stays inside the hall."""

from dataclasses import dataclass
from itertools import cycle

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.simulation.scenarios import Scenario

STEP = 0.01  # s
RAMP = 1.5  # s that a change of speed takes
WALL_MARGIN = 3.0  # m between the goals and the walls, which leaves room to turn


@dataclass(frozen=True)
class Tour:
    """Rows at `times`: pose (x, y, unwrapped yaw), the base-frame twist (vx, vy, yaw rate) and its derivative."""

    times: Array
    poses: Array
    twists: Array
    twist_rates: Array

    def at(self, times: Array, rows: Array) -> Array:
        return np.column_stack([np.interp(times, self.times, column) for column in rows.T])

    def mean_twists(self, edges: Array) -> Array:
        """The mean twist over each interval between `edges`."""
        travelled = self.at(edges, integral(self.twists, np.diff(self.times)[:, None]))
        return np.diff(travelled, axis=0) / np.diff(edges)[:, None]


def integral(rates: np.ndarray, steps: Array | float) -> np.ndarray:
    """The running integral down the rows, from zero, by the trapezoid rule."""
    return np.concatenate([np.zeros_like(rates[:1]), np.cumsum((rates[1:] + rates[:-1]) / 2 * steps, axis=0)])


def plan_tour(scenario: Scenario, travel_angle: float, rng: np.random.Generator) -> Tour:
    """The robot travels at `travel_angle` to its heading when its wheels say straight ahead."""
    driver = _Driver(scenario, travel_angle, rng)
    if scenario.circling is None:
        driver.move(2.0)
    if scenario.carried_at is None:
        return driver.tour_until(scenario.duration)
    before = driver.tour_until(scenario.carried_at)
    driver.carry()
    after = driver.tour_until(scenario.duration)
    return Tour(*(np.concatenate(parts) for parts in zip(vars(before).values(), vars(after).values(), strict=True)))


class _Driver:
    """Steers the direction of travel (the course). The heading is the course less the crab angle."""

    def __init__(self, scenario: Scenario, crab: float, rng: np.random.Generator) -> None:
        self.scenario, self.rng = scenario, rng
        self.start = 0.0
        self.steps = 0
        self.route = cycle(np.array(scenario.route, float))
        start = next(self.route) if scenario.route else self._place()
        self.pieces = [np.array([[*start, rng.uniform(-np.pi, np.pi), 0.0, crab]])]  # x y course speed crab

    def tour_until(self, end: float) -> Tour:
        steps = max(1, round((end - self.start) / STEP))
        while self.steps < steps:
            if self.scenario.circling is not None:
                self._circle(steps, self.scenario.circling)
            elif self.scenario.speed > 0:
                self._leg()
            else:
                self.move(end - self.start)
        rows = np.concatenate(self.pieces)[: steps + 1]
        x, y, course, speed, crab = rows.T
        yaw = course - crab
        twists = np.column_stack([speed * np.cos(crab), speed * np.sin(crab), np.gradient(yaw, STEP)])
        times = self.start + STEP * np.arange(len(rows))
        self.start, self.steps, self.pieces = times[-1], 0, [rows[-1:].copy()]
        return Tour(times, np.column_stack([x, y, yaw]), twists, np.gradient(twists, STEP, axis=0))

    def carry(self) -> None:
        self.pieces[-1][-1, :3] = *self._far_place(tries=10), self.rng.uniform(-np.pi, np.pi)

    def move(self, duration: float, speed: float | None = None, turn: float = 0.0, swing: float = 0.0) -> None:
        """Ease to `speed` while the course changes by `turn` and the crab angle by `swing`."""
        x, y, course, old_speed, crab = self.pieces[-1][-1]
        progress = np.linspace(0.0, 1.0, max(1, round(duration / STEP)) + 1)
        eased = progress - np.sin(2 * np.pi * progress) / (2 * np.pi)
        speeds = old_speed + eased * (0.0 if speed is None else speed - old_speed)
        courses = course + eased * turn
        path = integral(speeds * np.exp(1j * courses), STEP)
        self.pieces.append(np.column_stack([x + path.real, y + path.imag, courses, speeds, crab + eased * swing])[1:])
        self.steps += len(progress) - 1

    def _circle(self, steps: int, yaw_rate: float) -> None:
        self.pieces[-1][-1, 3] = self.scenario.speed
        x, y, course, speed, crab = self.pieces[-1][-1]
        courses = course + yaw_rate * STEP * np.arange(steps + 1)
        path = integral(speed * np.exp(1j * courses), STEP)
        self.pieces.append(np.column_stack(np.broadcast_arrays(x + path.real, y + path.imag, courses, speed, crab))[1:])
        self.steps += steps

    def _leg(self) -> None:
        """Slow down, turn towards a new goal, drive there, and perhaps stop."""
        scenario, rng = self.scenario, self.rng
        goal = next(self.route) if scenario.route else self._far_place(tries=2)
        on_the_spot = scenario.drive != "ackermann" and rng.random() < 0.25
        corner_speed = 0.0 if on_the_spot else min(rng.uniform(0.2, 0.4), scenario.speed, min(scenario.hall) / 35)
        self.move(RAMP, speed=corner_speed)
        turn = float(np.angle(self._ahead(goal)))
        self.move(1.0 + abs(turn) / rng.uniform(0.5, 0.9), turn=turn)

        distance = max(self._ahead(goal).real, 0.1)
        cruise = min(scenario.speed * rng.uniform(0.4, 1.0), distance / (2 * RAMP))
        straight = distance / cruise - 1.5 * RAMP
        swing = rng.uniform(-1.0, 1.0) * min(1.5, 0.4 * straight) if scenario.drive == "holonomic" else 0.0
        self.move(RAMP, speed=cruise)
        self.move(straight, swing=swing)
        if rng.random() < scenario.stop_share:
            self.move(RAMP, speed=0.0)
            self.move(rng.uniform(2.0, 6.0))

    def _ahead(self, place: Array) -> complex:
        """`place` as seen along the course: ahead + left j."""
        x, y, course = self.pieces[-1][-1, :3]
        return complex(place[0] - x, place[1] - y) * np.exp(-1j * course)

    def _place(self) -> Array:
        margin = min(WALL_MARGIN, min(self.scenario.hall) / 4)
        return self.rng.uniform(margin, np.subtract(self.scenario.hall, margin))

    def _far_place(self, tries: int) -> Array:
        return max((self._place() for _ in range(tries)), key=lambda place: abs(self._ahead(place)))
