find_package(nlohmann_json REQUIRED)

set(prelude ${CMAKE_CURRENT_BINARY_DIR}/prelude.inc)
add_custom_command(
    OUTPUT ${prelude}
    COMMAND halops_print_prelude ${CMAKE_CURRENT_SOURCE_DIR}/aot/prelude.cl ${prelude}
    DEPENDS halops_print_prelude aot/prelude.cl)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(halops SHARED ${sources} ${prelude})
add_library(halops::halops ALIAS halops)
set_target_properties(halops PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_features(halops PUBLIC cxx_std_17)
target_include_directories(halops
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
# Halide::Runtime is one header, for the layout of halide_buffer_t.
target_link_libraries(halops PUBLIC OpenCL::OpenCL PRIVATE Halide::Runtime nlohmann_json::nlohmann_json)
target_link_options(halops PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,noexecstack)

include(${PROJECT_SOURCE_DIR}/schedules/variants.cmake)
halops_write_variant_table(halops halops_builtin_variants)
