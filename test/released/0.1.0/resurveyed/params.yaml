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
        stddev: 0.0196
        yaw_rate_stddev: 0.0292
        noise: {vx_slip_per_metre: 0.00089, vx_slip_per_radian: 0.00085, vx_accumulating: 0.0043, vy_slip_per_metre: 4.6e-05,
          vy_slip_per_radian: 0.0001, vyaw_slip_per_metre: 0.00048, vyaw_slip_per_radian: 0.0038, vyaw_accumulating: 0.03}
        calibration: {speed_scale: 1.09796, travel_angle: 0.00322, speed_bias: -0.00117, yaw_rate_scale: 1.03661, veer: 0.00039}
      imu:
        kind: imu
        topic: imu
        mount: [0.05, 0.0, 0.1, 0.0, 0.0, 0.0]
        delay: 0.001
        use: [yaw, vyaw, ax, ay]
        stddev: 0.00501
        noise: {vyaw_slip_per_radian: 0.00022, vyaw_accumulating: 0.0011, acceleration: 0.01}
        calibration: {yaw_rate_scale: 1.00034, gyro_bias: 0.00463, ax_bias: 0.00407, ay_bias: -0.0026}
      uwb:
        kind: range
        topic: ranges
        type: kbf_msgs/msg/Sighting
        mount: [0.15, 0.0, 0.5, 0.0, 0.0, 0.0]
        delay: 0.153
        stddev: 0.0997
        bearing_stddev: 0.0188
        noise: {range_drift: 0.0057, range_wander: 0.001, bearing_drift: 0.004, bearing_wander: 0.0002, range_per_metre: 0.00067,
          stamp: 0.005}
        calibration: {range_scale: 0.98742, range_bias: -0.10419, depth: 5.0e-05, bias/A1: -0.05837, bias/A2: -0.10201, bias/A3: 0.16392,
          bias/A4: 0.07923, bias/A5: -0.00704, bias/A6: -0.0935}
        id: id
        range: range
        bearing: bearing
