# An app that must start where there is no OpenCL. It asks the linker to keep every library, to show that none is OpenCL.
cmake_minimum_required(VERSION 3.17)
project(no_opencl CXX)

set(HALOPS_LINK_OPENCL OFF)
find_package(halops 1.0 REQUIRED)
add_executable(app ../app.cpp)
target_link_libraries(app PRIVATE halops::halops)
target_link_options(app PRIVATE LINKER:--no-as-needed)
