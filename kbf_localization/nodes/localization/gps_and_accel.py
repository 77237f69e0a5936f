"""Topics that are worked out from the estimate: `gps/filtered` and `accel/filtered`."""

import numpy as np
from geometry_msgs.msg import AccelWithCovarianceStamped
from rclpy.time import Time
from sensor_msgs.msg import NavSatFix, NavSatStatus
from std_msgs.msg import Header
from transforms3d.euler import euler2mat

from kbf_localization.estimator.localizer import OnlineLocalizer
from kbf_localization.nodes.common.outlets import Outlets
from kbf_localization.nodes.localization.outputs import QUEUE
from kbf_localization.records.estimate import Estimate

SMOOTHING = 0.1  # s; the difference of two twists in a row is mostly noise
LONGEST_STEP = 10.0  # s


class GpsAndAccel:
    def __init__(self, outlets: Outlets, localizer: OnlineLocalizer) -> None:
        self._localizer = localizer
        settings = localizer.settings
        on_earth = localizer.estimator.earth.datum or any(sensor.traits.geodetic for sensor in settings.sensors)
        self._fix = self._acceleration = None
        if on_earth and settings.tied_to_map:
            self._fix = outlets.open(NavSatFix, "gps/filtered", QUEUE)
        if settings.publish_acceleration:
            self._acceleration = outlets.open(AccelWithCovarianceStamped, "accel/filtered", QUEUE)
        self.has_topics = bool(self._fix or self._acceleration)
        self._stamp, self._trend = -np.inf, np.zeros(6)

    def publish(self, estimate: Estimate) -> None:
        if self._fix and self._localizer.estimator.earth.datum and self._fix.get_subscription_count():
            self._fix.publish(self._as_fix(estimate))
        if self._acceleration and self._acceleration.get_subscription_count():
            self._acceleration.publish(self._as_acceleration(estimate))

    def _header(self, estimate: Estimate) -> Header:
        stamp = Time(nanoseconds=round(max(estimate.stamp, 0.0) * 1e6) * 1000).to_msg()
        return Header(stamp=stamp, frame_id=self._localizer.settings.base_frame)

    def _as_fix(self, estimate: Estimate) -> NavSatFix:
        earth = self._localizer.estimator.earth
        fix = NavSatFix(header=self._header(estimate), position_covariance_type=NavSatFix.COVARIANCE_TYPE_KNOWN)
        fix.status.status = NavSatStatus.STATUS_FIX
        fix.latitude, fix.longitude, fix.altitude = earth.from_map(*estimate.pose[:3])
        east_R_map = euler2mat(0.0, 0.0, earth.datum.yaw if earth.datum else 0.0)
        fix.position_covariance = (east_R_map @ np.reshape(estimate.covariance, (6, 6))[:3, :3] @ east_R_map.T).ravel()
        return fix

    def _as_acceleration(self, estimate: Estimate) -> AccelWithCovarianceStamped:
        """In the base frame and without gravity: the twist's rate of change, plus ω × v."""
        twist, step = np.array(estimate.twist), estimate.stamp - self._stamp
        if not 0.0 < step < LONGEST_STEP:
            self._trend, step = twist, 0.0
        change = (twist - self._trend) / (SMOOTHING + step)
        self._stamp, self._trend = estimate.stamp, self._trend + change * step
        change[:3] += np.cross(twist[3:], twist[:3])
        message = AccelWithCovarianceStamped(header=self._header(estimate))
        linear, angular = message.accel.accel.linear, message.accel.accel.angular
        linear.x, linear.y, linear.z, angular.x, angular.y, angular.z = change.tolist()
        message.accel.covariance = 2.0 * np.array(estimate.twist_covariance) / (SMOOTHING + step) ** 2
        return message
