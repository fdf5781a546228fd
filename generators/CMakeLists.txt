set(prelude_file ${PROJECT_SOURCE_DIR}/schedules/prelude.cl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${prelude_file})
file(READ ${prelude_file} prelude)
file(CONFIGURE OUTPUT prelude.inc CONTENT "R\"cl(@prelude@)cl\"" @ONLY)

# The lowering is a library of its own, for its tests.
file(GLOB_RECURSE lowering CONFIGURE_DEPENDS ../schedules/lowering/*.cpp)
add_library(halops_lowering STATIC ${lowering})
target_include_directories(halops_lowering PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include
    PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(halops_lowering PUBLIC Halide::Halide ZLIB::ZLIB)
# Halide.h is slow to optimize, and the time goes in Halide's own library.
target_compile_options(halops_lowering PUBLIC -O0)
target_precompile_headers(halops_lowering PRIVATE <Halide.h>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ../schedules/*.cpp)
list(REMOVE_ITEM sources ${lowering})
add_executable(halops_generator ${sources})
add_executable(halops::generator ALIAS halops_generator)
target_link_libraries(halops_generator PRIVATE halops_lowering)
target_precompile_headers(halops_generator REUSE_FROM halops_lowering)
set_target_properties(halops_lowering halops_generator PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
