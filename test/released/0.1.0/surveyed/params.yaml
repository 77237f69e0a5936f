# Localizes on the map beside it. The next kbf survey into this folder writes over both.
/**:
  ros__parameters:
    landmarks: landmarks.csv
    ground_truth: ground_truth
    sensors:
      wheels:
        kind: odometry
        topic: odom
        mount: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
      imu:
        kind: imu
        topic: imu
        mount: [0.05, 0.0, 0.1, 0.0, 0.0, 0.0]
        use: [yaw, vyaw, ax, ay]
      uwb:
        kind: range
        topic: ranges
        type: kbf_msgs/msg/Sighting
        mount: [0.15, 0.0, 0.5, 0.0, 0.0, 0.0]
        stddev: 0.1
        bearing_stddev: 0.02
        id: id
        range: range
        bearing: bearing
