"""Which of a survey's ranges had a blocked path, along each link between a sensor and a landmark."""

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.mapping.survey.keyframes import Keyframes
from kbf_localization.mapping.survey.observations import Observations
from kbf_localization.models.measurement.nlos_chain import LESSONS, NlosChain, after_loss


class BlockedPaths:
    """`blocked` is the chance for each row. `lossy` is that from lost packets alone, which no wrong map can mislead.

    `order` lists the rows link by link, and `rank` is each row's place in it.
    """

    def __init__(self, track: Keyframes, readings: Observations, variances: Array) -> None:
        """`variances` has that of a range for each sensor."""
        self.sensor, self.order = readings.sensor, np.lexsort((readings.stamp, readings.landmark, readings.channel))
        self.rank = np.argsort(self.order)
        progress = readings.stamp + np.interp(readings.stamp, track.times, track.travel)
        self.exposure, self.missed = np.full(len(progress), np.inf), np.zeros(len(progress), bool)
        self.blocked, self.lossy = np.zeros((2, len(progress)))
        self.chains = dict[int, NlosChain]()
        for sensor in np.setdiff1d(self.sensor, self.sensor[readings.angular]).tolist():  # light takes no detours
            own = self.order[self.sensor[self.order] == sensor]
            for link in np.split(own, np.flatnonzero(np.diff(readings.landmark[own])) + 1):
                if len(link) > 1:
                    self.exposure[link[1:]] = np.diff(progress[link])
                    self.missed[link[1:]] = after_loss(np.diff(readings.stamp[link]))
            chain = self.chains[sensor] = NlosChain(self.missed[own], variances[sensor])
            self.blocked[own] = self.lossy[own] = chain.smooth(self.exposure[own], self.missed[own], lessons=LESSONS)

    def update(self, rows: np.ndarray, errors: Array, learn: bool) -> None:
        """From the residuals of these rows."""
        order = np.argsort(self.rank[rows])
        for sensor, chain in self.chains.items():
            chosen = order[self.sensor[rows[order]] == sensor]
            if len(own := rows[chosen]):
                exposure = np.where(np.diff(self.rank[own], prepend=-1) == 1, self.exposure[own], np.inf)
                self.blocked[own] = chain.smooth(exposure, self.missed[own], errors[chosen], learn)
