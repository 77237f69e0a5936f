# Marvelmind through marvelmind_ros2: BeaconDistance.
# Copy this file, and write landmarks.csv beside it. Its ids are the stationary beacons' addresses.
/**:
  ros__parameters:
    landmarks: landmarks.csv
    sensors:
      wheels: {kind: odometry, topic: odom}
      beacons:
        kind: range
        topic: beacon_raw_distance
        id: address_beacon
        range: distance_m
        # where: {address_hedge: 14}            # with several hedgehogs, this robot's
        mount: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]   # the tag on the base: x y z roll pitch yaw
