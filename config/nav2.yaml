# In AMCL's place, for nav2.launch.py. Copy this file and edit the sensors; docs/migrating.md has the steps.
/**:
  ros__parameters:
    autostart: false                    # the lifecycle manager configures and activates the node
    base_frame: base_footprint
    publish_tf: map_to_odom             # the wheel driver sends odom→base
    transform_tolerance: 1.0
    landmarks: package://kbf_localization/config/landmarks.csv   # surveyed in the frame of Nav2's map
    sensors:
      wheels: {kind: odometry, topic: odom}
      imu: {kind: imu, topic: imu}
      uwb: {kind: range, topic: ranges, mount: [0.15, 0.0, 0.5, 0.0, 0.0, 0.0]}
