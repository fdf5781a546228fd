cmake_minimum_required(VERSION 3.17)
project(in_c C)
add_executable(app app.c)
target_compile_options(app PRIVATE -std=c99 -pedantic -Wall -Wextra -Werror)

find_package(halops 1.1 REQUIRED COMPONENTS c)
target_link_libraries(app PRIVATE halops::c)
