std_msgs/Header header
Marker[] markers
