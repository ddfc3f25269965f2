# Builds one of the folders here, named by -DPACKAGE, as a ROS interface package. They state the
# standard fields of the types that the tests need and that no wheel provides.
cmake_minimum_required(VERSION 3.20)
project(${PACKAGE} C CXX)

set(needed builtin_interfaces action_msgs std_msgs geometry_msgs trajectory_msgs)
foreach(name ament_cmake rosidl_default_generators ${needed})
  find_package(${name} REQUIRED)
endforeach()
# rclpy and rclnodejs use the C type support alone, which builds in a fraction of the time.
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")

file(WRITE ${CMAKE_BINARY_DIR}/package.xml "<package format='3'>
  <name>${PACKAGE}</name><version>0.0.0</version><description>For tests</description>
  <maintainer email='tests@example.com'>Interlock</maintainer><license>Apache-2.0</license>
  <depend>action_msgs</depend><depend>service_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>")
ament_package_xml(DIRECTORY ${CMAKE_BINARY_DIR})

set(folder ${CMAKE_SOURCE_DIR}/${PACKAGE})
file(GLOB_RECURSE files RELATIVE ${folder} ${folder}/*.msg ${folder}/*.action)
list(TRANSFORM files PREPEND "${folder}:")
rosidl_generate_interfaces(${PACKAGE} ${files} DEPENDENCIES ${needed})

install(FILES ${CMAKE_BINARY_DIR}/package.xml DESTINATION share/${PACKAGE})
ament_index_register_package()
