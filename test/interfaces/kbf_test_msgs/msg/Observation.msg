# As MRPT's.
std_msgs/Header header
geometry_msgs/Pose sensor_pose_on_robot
float64 max_sensor_distance
Sighting[] sensed_data
