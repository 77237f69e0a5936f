# Qorvo DWM1001 through dwm1001_ros: UWBMeas.
# Copy this file, and write landmarks.csv beside it. Its ids are the anchors' four characters: 1151, C694.
/**:
  ros__parameters:
    landmarks: landmarks.csv
    sensors:
      wheels: {kind: odometry, topic: odom}
      uwb:
        kind: range
        topic: distances                        # the driver puts ID_<tag>/ in front
        items: measurements
        id: id
        range: dist
        mount: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]   # the tag on the base: x y z roll pitch yaw
