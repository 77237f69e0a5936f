# Pozyx through GTEC's ranging reader: Ranging, in millimetres.
# Copy this file, and write landmarks.csv beside it. Its ids are decimal: 26458 for 0x675A.
/**:
  ros__parameters:
    landmarks: landmarks.csv
    sensors:
      wheels: {kind: odometry, topic: odom}
      uwb:
        kind: range
        topic: /gtec/uwb/ranging/pozyx
        id: anchor_id
        range: range
        scale: 0.001
        mount: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]   # the tag on the base: x y z roll pitch yaw
