# Builds any one of the folders here; generate.py passes NAME, FILES and DEPENDENCIES.
cmake_minimum_required(VERSION 3.21)
project(${NAME} C CXX)

foreach(package ament_cmake rosidl_default_generators ${DEPENDENCIES})
  find_package(${package} REQUIRED)
endforeach()
rosidl_generate_interfaces(${NAME} ${FILES} DEPENDENCIES ${DEPENDENCIES})

# The ROS wheels export an include path that does not exist.
get_directory_property(imported IMPORTED_TARGETS)
list(FILTER imported INCLUDE REGEX "__rosidl_generator_py$")
foreach(target ${imported})
  set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
endforeach()

ament_package()
