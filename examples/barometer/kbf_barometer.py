"""Height from air pressure, by the barometric formula p = p₀ exp(−z / H)."""

from dataclasses import dataclass
from math import exp

from kbf_localization.registry import Kind


@dataclass
class Barometer:
    temperature: float = 15.0  # °C; a key in the parameter file

    def predict(self, state):
        scale_height = 29.27 * (self.temperature + 273.15)
        return state.ground_pressure * exp(-state.z / scale_height)


KIND = Kind(
    model=Barometer,
    values=("pressure",),
    noise={"pressure": 3.0},  # Pa
    calibration={"ground_pressure": (101325.0, 10000.0, 0.1)},  # mean, stddev, walk per √s
    messages={"sensor_msgs/msg/FluidPressure": {"pressure": "fluid_pressure", "pressure_variance": "variance"}},
)
