# An app with a Halide pipeline of its own, and so with Halide's whole OpenCL runtime, exported.
cmake_minimum_required(VERSION 3.28)
project(own_halide C CXX)

find_package(halops 1.0 REQUIRED)
find_package(Halide 21 REQUIRED)
add_halide_generator(doubler SOURCES doubler.cpp)
add_halide_library(twice FROM doubler TARGETS cmake FEATURES opencl)

add_executable(app ../app.cpp around_main.cpp)
target_link_libraries(app PRIVATE halops::halops twice)
set_target_properties(app PROPERTIES ENABLE_EXPORTS ON)
target_link_options(app PRIVATE LINKER:--wrap=main)
