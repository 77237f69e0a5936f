# Written by kbf check. docs/parameters.md lists every key.
# warning: The filter is overconfident: its error is 2.9 times what it claims (NEES 8.7). Check the landmarks'
# positions, the sensors' mounts and delays, and that the ground truth is of the base, in the map frame.
/**:
  ros__parameters:
    landmarks: landmarks.csv
    ground_truth: /ground_truth
    sensors:
      # The mount's roll and pitch are from gravity. Fill in its place and yaw.
      imu:
        kind: imu
        topic: /imu
        mount: [0.0, 0.0, 0.0, 1.5708, 0.9132, 0.0]
      # Ids seen: A1, A2, A3, A4, A5, A6, A7, A8.
      # warning: The ranges to A2 are off by -0.8 m: it has probably moved. Check the landmark file, and if many are
      # off, that it and the ranges are in metres.
      # warning: 50% of recent readings on /ranges were not fused: landmark disagrees with the others.
      # warning: A7 reads 0.55 m short, which has been learned. Check its antenna delay, and whether it has moved from
      # its place in the landmark file.
      ranges:
        kind: range
        topic: /ranges
        id: header.frame_id
