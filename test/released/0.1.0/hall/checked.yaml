# Written by kbf check. docs/parameters.md lists every key.
# warning: The filter is overconfident: its error is 1.4 times what it claims (NEES 2.0). Check the landmarks'
# positions, the sensors' mounts and delays, and that the ground truth is of the base, in the map frame.
/**:
  ros__parameters:
    landmarks: landmarks.csv
    ground_truth: /ground_truth
    sensors:
      # warning: /tf_static does not join its frame 'imu_link' to 'base_link'; the nearest known is 'base_link'. It is
      # fused as if at the origin of 'base_link'. Set `sensors.imu.mount` or `sensors.imu.frame`, or publish the
      # transform.
      imu:
        kind: imu
        topic: /imu
      odom:
        kind: odometry
        topic: /odom
      # The mapping is guessed from the fields of kbf_msgs/msg/Sighting.
      # Ids seen: A1, A2, A3, A4, A5, A6.
      # warning: /tf_static does not join its frame 'uwb_link' to 'base_link'; the nearest known is 'base_link'. It is
      # fused as if at the origin of 'base_link'. Set `sensors.ranges.mount` or `sensors.ranges.frame`, or publish the
      # transform.
      ranges:
        kind: range
        topic: /ranges
        id: id
        range: range
        bearing: bearing
