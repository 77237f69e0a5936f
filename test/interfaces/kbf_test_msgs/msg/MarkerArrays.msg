# As ros2_aruco's.
std_msgs/Header header
int64[] marker_ids
geometry_msgs/Pose[] poses
