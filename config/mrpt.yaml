# MRPT's ObservationRangeBeacon or ObservationRangeBearing.
# Copy this file, and write landmarks.csv beside it. Its ids are whole numbers; -1 is not one.
/**:
  ros__parameters:
    landmarks: landmarks.csv
    sensors:
      wheels: {kind: odometry, topic: odom}
      beacons:
        kind: range
        topic: beacon                           # mounted as /tf_static says; sensor_pose_on_robot is not read
        items: sensed_data
        id: id
        range: range
        # bearing: yaw                          # for ObservationRangeBearing
