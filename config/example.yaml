# A wheeled robot with an IMU and a UWB tag. Copy this file and landmarks.csv, and edit both.
# docs/parameters.md lists every key; only `sensors` is required.
/**:
  ros__parameters:
    landmarks: landmarks.csv            # relative to this file
    initial_pose: [1.0, 1.0, 0.0]       # x, y, yaw
    sensors:
      wheels: {kind: odometry, topic: odom}
      imu: {kind: imu, topic: imu}      # mounted as /tf_static says
      uwb:
        kind: range
        topic: ranges                   # sensor_msgs/Range; header.frame_id names the landmark
        mount: [0.15, 0.0, 0.5, 0.0, 0.0, 0.0]   # x y z roll pitch yaw
