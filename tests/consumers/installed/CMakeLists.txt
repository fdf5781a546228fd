cmake_minimum_required(VERSION 3.17)
project(installed CXX)

find_package(halops 1.0 REQUIRED)
add_executable(app ../app.cpp)
target_link_libraries(app PRIVATE halops::halops)
target_compile_definitions(app PRIVATE CALLS_OPENCL)
