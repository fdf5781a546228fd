find_package(Threads REQUIRED)

# One entry of the variant list, as far as HALOPS_PRESET, HALOPS_OPERATORS and HALOPS_TYPES want it. MOBILE names those
# of its TYPES that the mobile preset has.
function(variant generator schedule)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "TYPES;MOBILE;LAYOUTS;STORAGES;TILE")
    foreach(type IN LISTS arg_MOBILE)
        if(NOT type IN_LIST arg_TYPES)
            message(FATAL_ERROR "variant(${generator} ${schedule}): MOBILE names ${type}, which is not among its TYPES")
        endif()
    endforeach()
    if(HALOPS_PRESET STREQUAL "mobile")
        set(arg_TYPES ${arg_MOBILE})
    endif()
    foreach(type IN LISTS arg_TYPES)
        if(generator IN_LIST halops_operators AND (type IN_LIST halops_types OR generator IN_LIST halops_typeless_generators
                                                   OR "${generator} ${schedule} ${type}" IN_LIST halops_borrowed_variants))
            halops_add_variant(halops_variants ${generator} ${schedule}
                TYPES ${type} LAYOUTS ${arg_LAYOUTS} STORAGES ${arg_STORAGES} TILE ${arg_TILE})
        endif()
    endforeach()
endfunction()

add_library(halops_variants STATIC)
target_include_directories(halops_variants PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(halops_variants PRIVATE halops::opencl_headers)
include(${PROJECT_SOURCE_DIR}/schedules/variants.cmake)
halops_write_variant_table(halops_variants halops_builtin_variants)
# The table is one long function that runs once, and takes longer to optimize than any other file. Only a build for
# size has a use for that.
target_compile_options(halops_variants PRIVATE $<$<NOT:$<CONFIG:MinSizeRel>>:-O0>)

# A build for size compiles each layer as one unit, which is smaller and takes less time in all.
set(files_to_a_unit 12)
if(CMAKE_BUILD_TYPE STREQUAL "MinSizeRel")
    set(files_to_a_unit 0)
endif()

# layer(<folder> <what it uses>...). A layer's include path holds a link to its own folder, and it inherits the paths of
# the layers that it uses. So including a header from any other does not compile.
set(layers "")
function(layer path)
    cmake_path(GET path FILENAME folder)
    cmake_path(GET path PARENT_PATH parent)
    set(root ${CMAKE_CURRENT_BINARY_DIR}/layers/${folder})
    file(MAKE_DIRECTORY ${root}/${parent})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${path} ${root}/${path} SYMBOLIC)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${path}/*.cpp)
    add_library(halops_${folder} OBJECT ${sources})
    # Most of a file's time goes in the standard library's templates, which files that are compiled together share.
    set_target_properties(halops_${folder} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${files_to_a_unit}
        POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    target_include_directories(halops_${folder} PUBLIC ${root})
    target_link_libraries(halops_${folder} PUBLIC ${ARGN})
    set(layers ${layers} $<TARGET_OBJECTS:halops_${folder}> PARENT_SCOPE)
endfunction()

layer(runtime/base halops::opencl_headers FastFloat::fast_float fmt::fmt-header-only ZLIB::ZLIB)
layer(runtime/opencl halops_base)
layer(runtime/expression halops_base)
layer(runtime/aot halops_expression)
layer(runtime/program halops_opencl halops_aot)
layer(runtime/selection halops_program)
layer(runtime/operators halops_selection)
layer(runtime/tuning halops_operators nlohmann_json::nlohmann_json)
layer(runtime/context halops_tuning)
layer(runtime/ir halops_operators)
layer(reference halops_ir)
layer(runtime/builder halops_reference)
layer(runtime/graph halops_builder)
layer(runtime/model halops_graph)
layer(runtime/passes halops_ir)
layer(runtime/network halops_graph halops_passes halops_context)
layer(runtime/session halops_network halops_model)
# The importers and the harness use these, though they are no part of the API.
foreach(layer base expression ir reference builder graph model)
    set_target_properties(halops_${layer} PROPERTIES CXX_VISIBILITY_PRESET default)
endforeach()
# These run once for each node, so their size matters more than their speed.
foreach(layer builder graph model passes network session)
    target_compile_options(halops_${layer} PRIVATE $<$<NOT:$<CONFIG:Debug,MinSizeRel>>:-Os>)
endforeach()

file(CREATE_LINK ${PROJECT_SOURCE_DIR}/contract ${CMAKE_CURRENT_BINARY_DIR}/layers/base/contract SYMBOLIC)
target_include_directories(halops_base PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_include_directories(halops_aot SYSTEM PRIVATE ${HALOPS_HALIDE_INCLUDE_DIR})

set(halops_objects ${layers} PARENT_SCOPE)
add_library(halops_dependencies INTERFACE)
target_link_libraries(halops_dependencies INTERFACE halops_variants ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})

add_library(halops SHARED ${layers})
add_library(halops::halops ALIAS halops)
set_target_properties(halops halops_variants PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# Releases keep source compatible, not binaries.
set_target_properties(halops PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(halops PUBLIC cxx_std_17)
target_include_directories(halops PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> )
target_link_libraries(halops INTERFACE halops::opencl PRIVATE halops_dependencies)
target_link_options(halops PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,noexecstack,-z,defs)
# The library calls its own functions directly, which makes it smaller.
target_link_options(halops PRIVATE LINKER:-Bsymbolic-functions)
