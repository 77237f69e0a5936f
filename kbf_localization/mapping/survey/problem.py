"""The survey's unknowns, their priors, and the Gauss-Newton step that fits them to a stretch of the drive.

This is GraphSLAM (Thrun, Burgard and Fox, Probabilistic Robotics, chapter 11). It minimises the robust squares of the
odometry's and the readings' residuals r with the priors Λ, by steps (JᵀWJ + Λ) δ = JᵀWr + Λ (mean - value), with W set
anew each time.
"""

import numpy as np
from scipy import sparse

from kbf_localization.core.arrays import Array
from kbf_localization.core.axes import PLANAR_AXES
from kbf_localization.mapping.survey import batch
from kbf_localization.mapping.survey.keyframes import Keyframes
from kbf_localization.mapping.survey.noise import SurveyNoise
from kbf_localization.mapping.survey.observations import Observations
from kbf_localization.mapping.survey.schur import SchurSolver
from kbf_localization.models.priors import MOTION_PRIORS, RANGE_PRIORS, Prior

# The filters' priors. The speed's scale is wider, since it also takes up the error of the gauge, and so is the lag,
# since a survey moves the readings in time where a filter can only extrapolate.
MOTION_TERMS = MOTION_PRIORS | {
    "speed_scale": Prior(1.0, 0.1),
    "turn_loss": Prior(0.0, 0.03),  # m of the reported travel that is not made, for each radian turned
}
SPEED_SCALE, TRAVEL_ANGLE, SPEED_BIAS, TURN_LOSS = 0, 2, 5, 6
SENSOR_TERMS = RANGE_PRIORS | {"lag": Prior(0.0, 0.1)}
LAG, SCALE, DEPTH, BIAS = range(4)
# A landmark has x, y, the square of its height above the sensors, and a bias. Ranges are nearly linear in that square.
RISE, OWN_BIAS = 2, 3
LANDMARK_TERMS = (Prior(0.0, 1e3), Prior(0.0, 1e3), Prior(1.0, 3.0), Prior(0.0, 0.05))
LEAST_RISE = 0.01  # m²; below it the model is carried on in a straight line, so that the fit meets no bound
EXACT = 1e-4  # m or rad
STRIDE = 2.0  # m; damps the step of a landmark that the readings hardly hold
# `RangeBearingModel`'s arguments: landmark, lag, scale, depth and the two biases.
ESTIMATED = [6, 7, 8, 9, 11, 12, 13, 14]


class Problem:
    """`values`, `means` and `stddevs` hold all unknowns and their priors. `path`, `motion`, `sensors` and `landmarks`
    index them, a row for each thing. Only `placed` landmarks take part. One whose height is not `lifted` is at its
    entry of `heights`, where NaN is level with the sensor.

    The `gauge`, the busiest sensor's range scale, is held. Were it free, the map would shrink, and the odometry's
    errors with it.
    """

    def __init__(self, track: Keyframes, readings: Observations) -> None:
        self.track, self.readings, self.noise = track, readings, SurveyNoise(track, readings)
        poses, sensors, count = len(track.times), len(readings.owners), len(readings.ids)
        priors = [Prior(0.0, np.inf)] * 3 * poses + [*MOTION_TERMS.values(), *[*SENSOR_TERMS.values()] * sensors]
        self.means, self.stddevs, _ = np.array(priors + [*LANDMARK_TERMS] * count).T.copy()
        self.values = self.means.copy()
        sizes = np.cumsum([3 * poses, len(MOTION_TERMS), len(SENSOR_TERMS) * sensors])
        path, self.motion, terms, landmarks = np.split(np.arange(len(self.values)), sizes)
        self.path = path.reshape(-1, 3)
        self.sensors = terms.reshape(sensors, -1)
        self.landmarks = landmarks.reshape(-1, 4)
        self.poses = self.values[: 3 * poses].reshape(-1, 3)
        self.stddevs[self.path[0]] = EXACT
        self.placed = np.zeros(count, bool)
        self.heights, self.lifted = np.full(count, np.nan), np.isnan(readings.heights)
        self.top = readings.offset[:, 2].max()
        self.gauge = self.sensors[np.bincount(readings.sensor).argmax(), SCALE]
        self.stddevs[self.gauge] = EXACT / 100
        self.retime()

    @property
    def places(self) -> np.ndarray:
        return self.values[self.landmarks[:, 0]] + 1j * self.values[self.landmarks[:, 1]]

    def put(self, landmark: int, place: complex) -> None:
        self.values[self.landmarks[landmark, :2]] = place.real, place.imag
        self.placed[landmark] = True

    def preset(self, terms: np.ndarray, given: dict[str, float], learn: bool) -> None:
        """Start a sensor's `terms` from the calibration in its settings, and hold them there unless they `learn`."""
        self.values[terms] = self.means[terms] = [given.get(name, prior.mean) for name, prior in SENSOR_TERMS.items()]
        if not learn:
            self.stddevs[terms] = np.minimum(self.stddevs[terms], EXACT)

    def transform(self, factor: complex, shift: complex) -> None:
        """Take every place to `factor` × place + `shift`. The scales follow, so that the readings fit as before."""
        for unknowns in self.path, self.landmarks:
            places = factor * (self.values[unknowns[:, 0]] + 1j * self.values[unknowns[:, 1]]) + shift
            self.values[unknowns[:, 0]], self.values[unknowns[:, 1]] = places.real, places.imag
        self.poses[:, 2] += np.angle(factor)
        self.values[self.landmarks[:, RISE]] *= abs(factor) ** 2
        self.values[[self.motion[SPEED_SCALE], *self.sensors[:, SCALE]]] /= abs(factor)
        self.means[self.gauge] = self.values[self.gauge]

    def retime(self) -> None:
        """Move the readings along the track by their lag, which the model only extrapolates."""
        self.lags = self.values[self.sensors[:, LAG]]
        self.moments = self.track.moments(self.readings.stamp - self.lags[self.readings.sensor])

    def rows_until(self, end: int) -> np.ndarray:
        """The readings of placed landmarks among the first `end` keyframes."""
        return np.flatnonzero((self.moments.step < end - 1) & self.placed[self.readings.landmark])

    def reckon(self, first: int, end: int) -> None:
        """Carry the path on from keyframe `first` by odometry alone."""
        steps = self._arcs(slice(first, end - 1), np.zeros((end - 1 - first, 3)))[0]
        x, y, yaw = self.poses[first]
        yaws = yaw + np.cumsum(steps[:, 2])
        places = x + 1j * y + np.cumsum((steps[:, 0] + 1j * steps[:, 1]) * np.exp(1j * (yaws - steps[:, 2])))
        self.poses[first + 1 : end] = np.column_stack([places.real, places.imag, yaws])

    def misfits(self, rows: np.ndarray) -> Array:
        """In standard deviations."""
        return self._reading_rows(rows)[0] / self.noise.of_readings(rows)

    def improve(
        self, first: int, end: int, rows: np.ndarray, inflation: float = 1.0, learn: bool = False, damped: bool = True
    ) -> float:
        """One step for keyframes `first` to `end` and the landmarks in `rows`, and from the start also for the
        calibration. `inflation` widens the robust loss. Returns the longest move of a landmark or a pose.
        """
        noise, steps = self.noise, slice(max(first - 1, 0), end - 1)
        seen = np.unique(self.readings.landmark[rows])
        own = self.landmarks[seen][np.column_stack([np.ones((len(seen), 2), bool), self.lifted[seen], seen >= 0])]
        terms = np.r_[self.motion, self.sensors.ravel()] if first == 0 else own[:0]
        self.free = free = np.r_[self.path[first:end].ravel(), terms, own]

        slips, step_slopes, step_columns = self._step_rows(steps)
        step_noise = noise.of_steps(steps).ravel()
        step_weights = (1.0 + (slips / step_noise / 3.0) ** 2) ** -0.25 / step_noise
        errors, slopes, columns = self._reading_rows(rows)
        stddevs, recent = noise.of_readings(rows), self.moments.step[rows] >= first
        noise.paths.update(rows[recent], errors[recent], learn)
        weights = noise.weights(rows, errors, inflation)

        blocks = (step_slopes * step_weights[:, None], step_columns), (slopes * weights[:, None], columns)
        jacobian = self._sparse(blocks)
        prior_information = self.stddevs[free] ** -2.0
        prior_pull = prior_information * (self.means - self.values)[free]
        right = jacobian.T @ np.r_[slips * step_weights, errors * weights] + prior_pull
        planar = np.isin(free, self.landmarks[seen, :2])
        self.solver = SchurSolver(jacobian, prior_information + damped * planar / STRIDE**2, 3 * (end - first))
        step = self.solver.solve(right[:, None])[:, 0]
        self.values[free] += step
        if learn:
            redundancy, moved = self.solver.redundancy(), jacobian @ step
            count = len(slips)
            noise.learn_steps((slips * step_weights - moved[:count]).reshape(-1, 3), redundancy[:count].reshape(-1, 3))
            misfits = (errors - moved[count:] / weights) / stddevs
            noise.penalize(rows, misfits)
            noise.learn_readings(rows, misfits, redundancy[count:])
        planar[: self.solver.chain] = True
        return float(np.abs(step[planar]).max())

    def _sparse(self, blocks: tuple[tuple[Array, np.ndarray], ...]) -> sparse.csr_matrix:
        """Rows of slopes at these unknowns, of which only the free ones are kept."""
        number = np.full(len(self.values), -1, np.int32)
        number[self.free] = np.arange(len(self.free))
        slopes = np.concatenate([slopes.ravel() for slopes, _ in blocks])
        columns = np.concatenate([number[columns].ravel() for _, columns in blocks])
        kept = (columns >= 0) & (slopes != 0.0)
        ends = np.cumsum(np.concatenate([np.full(len(slopes), slopes.shape[1]) for slopes, _ in blocks]))
        starts = np.r_[0, np.cumsum(kept)[ends - 1]]
        return sparse.csr_matrix((slopes[kept], columns[kept], starts), (len(ends), len(self.free)))

    def _arcs(self, steps: slice, starts: Array) -> tuple[Array, Array]:
        track, terms = self.track, self.values[self.motion]
        arguments = np.hstack([starts, track.twists[steps], np.tile(terms[:TURN_LOSS], (len(starts), 1))])
        arguments[:, 3] -= terms[TURN_LOSS] * track.cornering[steps]
        ends, slopes = batch.arcs(arguments, track.intervals[steps], track.moving[steps])
        return ends, np.dstack([slopes, -slopes[:, :, 3] * track.cornering[steps, None]])

    def _step_rows(self, steps: slice) -> tuple[Array, Array, np.ndarray]:
        """Residuals along, across and of yaw, with the slopes that would remove them and those slopes' unknowns."""
        before, after = self.path[steps], self.path[steps] + 3
        ends, slopes = self._arcs(steps, self.values[before])
        yaw = (ends[:, 2] + self.values[before[:, 2]]) / 2
        turn = np.tile(np.eye(3), (len(yaw), 1, 1))
        turn[:, 0, 0] = turn[:, 1, 1] = np.cos(yaw)
        turn[:, 0, 1], turn[:, 1, 0] = np.sin(yaw), -np.sin(yaw)
        slips, slopes = turn @ (self.values[after] - ends)[:, :, None], turn @ slopes
        slopes = np.concatenate([slopes[:, :, :3], -turn, slopes[:, :, 6:]], axis=2)
        columns = np.hstack([before, after, np.tile(self.motion, (len(yaw), 1))]).repeat(3, axis=0)
        return slips.ravel(), slopes.reshape(columns.shape), columns

    def _reading_rows(self, rows: np.ndarray) -> tuple[Array, Array, np.ndarray]:
        readings, moments = self.readings, self.moments.take(rows)
        landmark, sensor, angular = readings.landmark[rows], readings.sensor[rows], readings.angular[rows]
        own, terms = self.landmarks[landmark], self.sensors[sensor]
        columns = np.column_stack([own[:, :3], terms[:, :BIAS], terms[:, BIAS] + angular, own[:, OWN_BIAS]])
        place, yaw = moments.on(self.poses)
        arguments = np.zeros((len(rows), readings.models[0].arity))
        arguments[:, 0], arguments[:, 1], arguments[:, 5] = place.real, place.imag, yaw
        arguments[:, ESTIMATED] = self.values[columns]
        z, lag, own_bias = ESTIMATED[RISE], ESTIMATED[3], ESTIMATED[-1]
        rise, lifted, fixed = arguments[:, z].copy(), self.lifted[landmark], self.heights[landmark]
        above = np.sqrt(np.maximum(rise, LEAST_RISE))
        arguments[:, z] = np.where(lifted, self.top + above, np.where(np.isnan(fixed), readings.offset[rows, 2], fixed))
        arguments[:, lag] -= self.lags[sensor]
        arguments[:, own_bias] *= ~angular
        velocity = moments.velocity * np.exp(1j * yaw)
        context = np.column_stack([velocity.real, velocity.imag, moments.turn_rate, readings.off_axis[rows]])
        expected, slopes = batch.sightings(readings.models, readings.channel[rows], arguments, context)
        slopes[:, z] *= lifted / (2 * above)
        slopes[:, own_bias] *= ~angular
        errors = readings.value[rows] - expected - slopes[:, z] * (rise - above**2)
        errors[angular] = (errors[angular] + np.pi) % (2 * np.pi) - np.pi
        per_pose, share, before = slopes[:, PLANAR_AXES], moments.share[:, None], self.path[moments.step]
        slopes = np.hstack([per_pose * (1 - share), per_pose * share, slopes[:, ESTIMATED]])
        return errors, slopes, np.hstack([before, before + 3, columns])
