<?xml version="1.0"?>
<package format="3">
  <name>kbf_localization</name>
  <version>0.1.0</version>
  <description>Localization from IMU, wheel odometry and ranges to landmarks</description>
  <maintainer email="maintainers@example.org">kbf_localization maintainers</maintainer>
  <license>Apache-2.0</license>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
