# The robot of worlds/hall.sdf. Nothing is tuned, and no start pose is given.
/**:
  ros__parameters:
    use_sim_time: true
    landmarks: gazebo_landmarks.csv     # written from the world by `make landmarks`
    ground_truth: ground_truth
    sensors:
      wheels: {kind: odometry, topic: odom}
      imu: {kind: imu, topic: imu, mount: [0.0, 0.0, 0.15, 0.0, 0.0, 0.0]}
      uwb: {kind: range, topic: ranges, mount: [0.1, 0.0, 0.4, 0.0, 0.0, 0.0]}
