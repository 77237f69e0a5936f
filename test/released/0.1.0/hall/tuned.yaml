# Written by kbf tune. Delete this line to stop a later run from writing over this file.
# Fitted to 105 s of one bag, without ground truth.
# A bag shows only the differences between delays. The stamps of wheels are taken as right, so the output is
# on its clock; --reference chooses another sensor.
/**:
  ros__parameters:
    landmarks: landmarks.csv
    initial_pose: [6.041336107005946, 3.4791882303303385, -0.5720972100102089]
    ground_truth: ground_truth
    sensors:
      wheels:
        kind: odometry
        topic: odom
        mount: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
        # Fitted. Starting noise of one range, position, speed or yaw rate (IMU) (m, m/s or rad/s).
        stddev: 0.0196
        # Fitted. Starting noise of one yaw rate (rad/s).
        yaw_rate_stddev: 0.0292
        # Fitted. Further starting noise levels, named as in the diagnostics.
        noise:
          vx_slip_per_metre: 0.00089
          vx_slip_per_radian: 0.00085
          vx_accumulating: 0.0043
          vy_slip_per_metre: 4.6e-05
          vy_slip_per_radian: 0.0001
          vyaw_slip_per_metre: 0.00048
          vyaw_slip_per_radian: 0.0038
          vyaw_accumulating: 0.03
        # Fitted. Starting calibration, named as in the diagnostics.
        calibration:
          speed_scale: 1.09796
          travel_angle: 0.00322
          speed_bias: -0.00117
          yaw_rate_scale: 1.03661
          veer: 0.00039
      imu:
        kind: imu
        topic: imu
        mount: [0.05, 0.0, 0.1, 0.0, 0.0, 0.0]
        # Fitted. How long before its stamp a reading was taken (s).
        delay: 0.001
        use: [yaw, vyaw, ax, ay]
        # Fitted. Starting noise of one range, position, speed or yaw rate (IMU) (m, m/s or rad/s).
        stddev: 0.00501
        # Fitted. Further starting noise levels, named as in the diagnostics.
        noise:
          vyaw_slip_per_radian: 0.00022
          vyaw_accumulating: 0.0011
          acceleration: 0.01
        # Fitted. Starting calibration, named as in the diagnostics.
        calibration:
          yaw_rate_scale: 1.00034
          gyro_bias: 0.00463
          ax_bias: 0.00407
          ay_bias: -0.0026
        # The bag could not reveal: vyaw_slip_per_metre.
      uwb:
        kind: range
        topic: ranges
        type: kbf_msgs/msg/Sighting
        mount: [0.15, 0.0, 0.5, 0.0, 0.0, 0.0]
        # Fitted. How long before its stamp a reading was taken (s).
        delay: 0.153
        # Fitted. Starting noise of one range, position, speed or yaw rate (IMU) (m, m/s or rad/s).
        stddev: 0.0997
        # Fitted. Starting noise of one bearing (rad).
        bearing_stddev: 0.0188
        # Fitted. Further starting noise levels, named as in the diagnostics.
        noise:
          range_drift: 0.0057
          range_wander: 0.001
          bearing_drift: 0.004
          bearing_wander: 0.0002
          range_per_metre: 0.00067
          stamp: 0.005
        # Fitted. Starting calibration, named as in the diagnostics.
        calibration:
          range_scale: 0.98742
          range_bias: -0.10419
          depth: 5.0e-05
          bias/A1: -0.05837
          bias/A2: -0.10201
          bias/A3: 0.16392
          bias/A4: 0.07923
          bias/A5: -0.00704
          bias/A6: -0.0935
        id: id
        range: range
        bearing: bearing
        # The bag could not reveal: bearing_bias.
