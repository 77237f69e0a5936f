# ArUco markers through aruco_opencv: ArucoDetection.
# Copy this file, and write landmarks.csv beside it. Its ids are the markers' numbers.
/**:
  ros__parameters:
    landmarks: landmarks.csv
    sensors:
      wheels: {kind: odometry, topic: odom}
      camera:
        kind: range
        topic: aruco_detections                 # /tf_static must join the optical frame to the base
        items: markers
        id: marker_id
        position: pose.position
