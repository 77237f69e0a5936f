# Written by kbf tune. Delete this line to stop a later run from writing over this file.
# Fitted to 42 s of one bag, without ground truth.
# A bag shows only the differences between delays. The stamps of imu are taken as right, so the output is on
# its clock; --reference chooses another sensor.
/**:
  ros__parameters:
    motion: spatial
    landmarks: landmarks.csv
    initial_pose: [13.61013071715901, 5.853550353908108, 3.504206994463225, -0.0983083165590775, 0.02120713198840126,
      1.6831867373103302]
    initial_pose_stddev: [0.1, 0.1, 0.1, 0.05, 0.05, 0.1]
    ground_truth: ground_truth
    sensors:
      imu:
        kind: imu
        topic: imu
        mount: [0.08, -0.03, 0.05, 0.1, -0.2, 0.5]
        # Fitted. Starting noise of one range, position, speed or yaw rate (IMU) (m, m/s or rad/s).
        stddev: 0.00504
        # Fitted. Further starting noise levels, named as in the diagnostics.
        noise:
          vroll_slip_per_radian: 0.00022
          vroll_accumulating: 0.0049
          vpitch_slip_per_radian: 0.00022
          vpitch_accumulating: 0.0049
          vyaw_slip_per_radian: 0.00022
          vyaw_accumulating: 0.0047
          ax_slip_per_metre: 0.013
          ax_accumulating: 0.052
          ay_slip_per_metre: 0.045
          ay_accumulating: 0.1
          az_slip_per_metre: 0.019
          az_accumulating: 0.088
        # Fitted. Starting calibration, named as in the diagnostics.
        calibration:
          vroll_bias: 0.00744
          vpitch_bias: -0.00301
          gyro_bias: 0.00313
          ax_bias: 0.06475
          ay_bias: -0.01832
          az_bias: -0.03294
        # The bag could not reveal: vroll_slip_per_metre, vpitch_slip_per_metre, vyaw_slip_per_metre,
        # ax_slip_per_radian, ay_slip_per_radian, az_slip_per_radian.
      uwb:
        kind: range
        topic: ranges
        mount: [-0.1, 0.05, 0.2, 0.0, 0.0, 0.0]
        # Fitted. How long before its stamp a reading was taken (s).
        delay: -0.006
        # Fitted. Starting noise of one range, position, speed or yaw rate (IMU) (m, m/s or rad/s).
        stddev: 0.092
        # Fitted. Further starting noise levels, named as in the diagnostics.
        noise:
          range_drift: 0.026
          range_wander: 0.00097
          range_per_metre: 0.00079
          stamp: 0.0047
        # Fitted. Starting calibration, named as in the diagnostics.
        calibration:
          range_scale: 1.03019
          range_bias: -0.19899
          bias/A1: 0.04442
          bias/A2: 0.02118
          bias/A3: 0.02418
          bias/A4: -0.00637
          bias/A5: -0.0333
          bias/A6: -0.08606
          bias/A7: 0.00553
          bias/A8: 0.00709
