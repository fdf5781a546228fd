cmake_minimum_required(VERSION 3.17)
project(with_onnx CXX)
add_executable(app ../onnx_app.cpp)

find_package(halops 1.1 REQUIRED COMPONENTS onnx)
target_link_libraries(app PRIVATE halops::halops halops::onnx)
