"""NEES and RMSE in simulation, with the noise untold and ranging over a factor of ten, clear and blocked.

Run as `python -m benchmarks.honesty`.
"""

import numpy as np

from benchmarks.finding import start, ticks
from kbf_localization.core.angles import wrapped
from kbf_localization.simulation import Scenario, simulate

NOISE_FACTORS = (10**-0.5, 1.0, 10**0.5)
SETTLING = 60.0  # s
PLANAR = np.ix_([0, 1, 5], [0, 1, 5])


def untold(factor, blocked, **scenario):
    usual = Scenario()
    noises = ("range_noise", "speed_noise", "yaw_rate_noise", "gyro_noise")
    scaled = {name: factor * getattr(usual, name) for name in noises}
    return Scenario(covariances=False, initial_pose=False, blocked=blocked, **scaled, **scenario)


def rmse_and_nees(recording):
    t, x, y, _, _, _, yaw = recording.truth.T
    estimates = [each for _, each in ticks(recording, start(recording), 2.0) if each and each.stamp >= t[0] + SETTLING]
    stamps = [each.stamp for each in estimates]
    errors = np.array([[*each.pose[:2], each.angles[2]] for each in estimates])
    errors -= np.column_stack([np.interp(stamps, t, column) for column in (x, y, np.unwrap(yaw))])
    errors[:, 2] = wrapped(errors[:, 2])
    covariances = [np.reshape(each.covariance, (6, 6))[PLANAR] for each in estimates]
    nees = np.mean(errors * np.linalg.solve(covariances, errors[..., None])[..., 0])
    return np.sqrt(np.mean(np.sum(errors[:, :2] ** 2, axis=1))), nees


def main(runs=20):
    print("| Filter | Range noise, m | RMSE clear | NEES clear | RMSE blocked | NEES blocked | RMSE ratio |")
    print("|---|---|---|---|---|---|---|")
    for factor in NOISE_FACTORS:
        drives = [[simulate(untold(factor, share, duration=240.0), seed) for seed in range(runs)] for share in (0, 0.3)]
        for filter in ("ekf", "ukf", "particle"):
            clear, blocked = (
                np.mean([rmse_and_nees(each.with_settings(filter=filter)) for each in group], axis=0)
                for group in drives
            )
            print(
                f"| {filter} | {factor * Scenario().range_noise:.2f} | {clear[0]:.3f} | {clear[1]:.2f} "
                f"| {blocked[0]:.3f} | {blocked[1]:.2f} | {blocked[0] / clear[0]:.2f} |"
            )


if __name__ == "__main__":
    main()
