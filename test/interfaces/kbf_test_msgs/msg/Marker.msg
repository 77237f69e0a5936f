# The ids of ArUco, marker_msgs and Cartographer, in that order.
uint16 marker_id
int32[] ids
string id
geometry_msgs/Pose pose
