# Registers this folder as the ROS package interlock_gateway. npm builds the program itself.
cmake_minimum_required(VERSION 3.14)
project(interlock_gateway NONE)
find_package(ament_cmake_core REQUIRED)

set(program "${CMAKE_CURRENT_SOURCE_DIR}/dist/cli/main.js")
if(NOT EXISTS "${program}")
  message(FATAL_ERROR "Source ROS 2, then run \"npm run build\" in ${CMAKE_CURRENT_SOURCE_DIR}")
endif()

# A link, because the program needs the node_modules beside it.
file(CREATE_LINK "${program}" "${CMAKE_CURRENT_BINARY_DIR}/interlock" SYMBOLIC)
install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/interlock" DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY launch urdf DESTINATION share/${PROJECT_NAME})
ament_package()
