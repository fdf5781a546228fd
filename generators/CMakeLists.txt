# The build-time programs. Their own speed does not matter, and Halide.h is slow to optimize.
file(GLOB schedules CONFIGURE_DEPENDS ../schedules/*.cpp ../schedules/lowering/*.cpp)
add_library(halops_halide OBJECT access.cpp post_ops.cpp quantization.cpp ${schedules})
target_include_directories(halops_halide PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(halops_halide PUBLIC Halide::Halide)
target_compile_options(halops_halide PUBLIC -O0)
target_precompile_headers(halops_halide PRIVATE <Halide.h>)

add_executable(halops_generator convolution.cpp depthwise.cpp fc_weights.cpp pack_weights.cpp post_ops_operator.cpp
    separable.cpp)
target_link_libraries(halops_generator PRIVATE halops_halide Halide::Generator)
target_precompile_headers(halops_generator REUSE_FROM halops_halide)
add_executable(halops::generator ALIAS halops_generator)

add_executable(halops_print_prelude print_prelude.cpp)
target_link_libraries(halops_print_prelude PRIVATE halops_halide)
target_precompile_headers(halops_print_prelude REUSE_FROM halops_halide)
