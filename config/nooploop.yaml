# Nooploop LinkTrack through nlink_parser: LinktrackNodeframe2 or 3. docs/drivers.md has the other frames.
# Copy this file, and write landmarks.csv beside it. Its ids are the anchors' numbers: 0, 1, 2.
/**:
  ros__parameters:
    landmarks: landmarks.csv
    sensors:
      wheels: {kind: odometry, topic: odom}
      uwb:
        kind: range
        topic: nlink_linktrack_nodeframe2
        items: nodes
        id: id
        range: dis
        mount: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]   # the tag on the base: x y z roll pitch yaw
