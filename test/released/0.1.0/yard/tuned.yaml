# Written by kbf tune. Delete this line to stop a later run from writing over this file.
# Fitted to 105 s of one bag, without ground truth.
# A bag shows only the differences between delays. The stamps of wheels are taken as right, so the output is
# on its clock; --reference chooses another sensor.
/**:
  ros__parameters:
    datum: [48.0, 11.0, 0.0]
    sensors:
      wheels:
        kind: odometry
        topic: odom
        # Fitted. Starting noise of one range, position, speed or yaw rate (IMU) (m, m/s or rad/s).
        stddev: 0.0204
        # Fitted. Starting noise of one yaw rate (rad/s).
        yaw_rate_stddev: 0.0192
        # Fitted. Further starting noise levels, named as in the diagnostics.
        noise:
          vx_slip_per_metre: 0.0034
          vx_slip_per_radian: 0.0018
          vx_accumulating: 0.016
          vy_slip_per_metre: 8.7e-05
          vy_slip_per_radian: 0.00052
          vyaw_slip_per_metre: 0.0016
          vyaw_slip_per_radian: 0.004
          vyaw_accumulating: 0.015
        # Fitted. Starting calibration, named as in the diagnostics.
        calibration:
          speed_scale: 1.0323
          travel_angle: -0.00715
          speed_bias: 0.00214
          yaw_rate_scale: 0.96707
          veer: -0.00996
          yaw_rate_bias: -0.00047
      radar:
        kind: twist
        topic: radar/twist
        type: geometry_msgs/msg/TwistStamped
        # Fitted. How long before its stamp a reading was taken (s).
        delay: 0.001
        # Fitted. Starting noise of one range, position, speed or yaw rate (IMU) (m, m/s or rad/s).
        stddev: 0.05
        # Fitted. Starting noise of one yaw rate (rad/s).
        yaw_rate_stddev: 0.0286
        # Fitted. Further starting noise levels, named as in the diagnostics.
        noise:
          vx_slip_per_metre: 0.0081
          vx_slip_per_radian: 0.0029
          vx_accumulating: 0.043
          vy_slip_per_metre: 7.2e-05
          vy_slip_per_radian: 0.00014
          vyaw_slip_per_metre: 0.0017
          vyaw_slip_per_radian: 0.021
          vyaw_accumulating: 0.024
        # Fitted. Starting calibration, named as in the diagnostics.
        calibration:
          speed_scale: 0.95373
          yaw_rate_scale: 1.05343
          veer: -0.01115
      camera:
        kind: pose
        topic: camera/pose
        type: geometry_msgs/msg/PoseStamped
        differential: true
        # Fitted. Further starting noise levels, named as in the diagnostics.
        noise:
          vx_slip_per_metre: 0.0033
          vx_slip_per_radian: 0.0014
          vx_accumulating: 0.023
          vy_slip_per_metre: 0.0025
          vy_slip_per_radian: 0.0037
          vyaw_slip_per_metre: 0.0051
          vyaw_slip_per_radian: 0.0073
          vyaw_accumulating: 0.012
        # Fitted. Starting calibration, named as in the diagnostics.
        calibration:
          speed_scale: 0.98209
          yaw_rate_scale: 1.03129
          veer: -0.0108
      slam:
        kind: pose
        topic: slam/pose
        type: geometry_msgs/msg/PoseStamped
        # Fitted. How long before its stamp a reading was taken (s).
        delay: 0.037
      gps:
        kind: gnss
        topic: fix
        # The bag could not reveal: delay.
