# Written by kbf tune. Delete this line to stop a later run from writing over this file.
# Fitted to 105 s of one bag, without ground truth.
# A bag shows only the differences between delays. The stamps of gps are taken as right, so the output is on
# its clock; --reference chooses another sensor.
/**:
  ros__parameters:
    sensors:
      commands:
        kind: command
        topic: cmd_vel
        type: geometry_msgs/msg/Twist
        # Fitted. Starting calibration, named as in the diagnostics.
        calibration:
          speed_gain: 0.91277
          turn_gain: 0.89208
        # The bag could not reveal: delay.
      gps:
        kind: gnss
        topic: fix
