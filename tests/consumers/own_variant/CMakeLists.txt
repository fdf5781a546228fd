cmake_minimum_required(VERSION 3.17)
project(own_variant CXX)

add_executable(app ../app.cpp)

find_package(halops 1.0 REQUIRED COMPONENTS generator)
target_link_libraries(app PRIVATE halops::halops)
halops_add_variant(app depthwise my_3x3 TYPES f32 f16
    TILE kernel=3 stride=1 columns=3 rows=3 channels=4 threads=32 aligned_input=true aligned_output=true)
halops_write_variant_table(app my_variants)
target_compile_definitions(app PRIVATE VARIANTS="my_variants.h")
