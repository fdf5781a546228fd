find_package(nlohmann_json REQUIRED)

# One entry of the variant list, as far as HALOPS_OPERATORS and HALOPS_TYPES want it.
function(variant generator schedule)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "TYPES;LAYOUTS;STORAGES;TILE")
    foreach(type IN LISTS arg_TYPES)
        if(generator IN_LIST halops_operators AND (type IN_LIST halops_types OR generator STREQUAL "fc_weights"))
            halops_add_variant(halops_variants ${generator} ${schedule}
                TYPES ${type} LAYOUTS ${arg_LAYOUTS} STORAGES ${arg_STORAGES} TILE ${arg_TILE})
        endif()
    endforeach()
endfunction()

add_library(halops_variants STATIC)
target_include_directories(halops_variants PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(halops_variants PRIVATE OpenCL::OpenCL)
include(${PROJECT_SOURCE_DIR}/schedules/variants.cmake)
halops_write_variant_table(halops_variants halops_builtin_variants)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(halops SHARED ${sources})
add_library(halops::halops ALIAS halops)
set_target_properties(halops halops_variants PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# Releases keep source compatible, not binaries.
set_target_properties(halops PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(halops PUBLIC cxx_std_17)
target_include_directories(halops PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(halops SYSTEM PRIVATE ${HALOPS_HALIDE_INCLUDE_DIR})
target_link_libraries(halops PUBLIC OpenCL::OpenCL PRIVATE halops_variants ZLIB::ZLIB nlohmann_json::nlohmann_json)
target_link_options(halops PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,noexecstack,-z,defs)
