cmake_minimum_required(VERSION 3.17)
project(with_onnx CXX)

find_package(halops 1.0 REQUIRED COMPONENTS onnx)
add_executable(app app.cpp)
target_link_libraries(app PRIVATE halops::onnx)
