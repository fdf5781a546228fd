set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS prelude.cl)
file(READ prelude.cl prelude)
file(CONFIGURE OUTPUT prelude.inc CONTENT "R\"cl(@prelude@)cl\"" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp ../schedules/*.cpp ../schedules/lowering/*.cpp)
add_executable(halops_generator ${sources})
add_executable(halops::generator ALIAS halops_generator)
target_include_directories(halops_generator PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(halops_generator PRIVATE Halide::Halide ZLIB::ZLIB)
# Its own speed does not matter, and Halide.h is slow to optimize.
target_compile_options(halops_generator PRIVATE -O0)
target_precompile_headers(halops_generator PRIVATE <Halide.h>)
