# A project of its own, as it needs Clang and libc++: the host code, over the variants of a finished build. Each file is
# compiled alone, so that one which counts on libstdc++'s indirect includes fails.
cmake_minimum_required(VERSION 3.28)
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../..)
project(halops_libcxx CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
load_cache(${root}/build READ_WITH_PREFIX "" HALOPS_HALIDE_INCLUDE_DIR)
foreach(package FastFloat ZLIB)
    find_package(${package} REQUIRED)
endforeach()

# The variants' objects hold no C++ library types, but their table does.
file(GLOB_RECURSE runtime CONFIGURE_DEPENDS ${root}/runtime/*.cpp)
add_library(halops SHARED ${runtime} ${root}/build/runtime/variants/halops_builtin_variants.cpp)
set_target_properties(halops PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(halops PUBLIC ${root}/include PRIVATE ${root} ${HALOPS_HALIDE_INCLUDE_DIR})
target_link_libraries(halops PRIVATE
    ${root}/build/runtime/libhalops_variants.a FastFloat::fast_float ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_link_options(halops PRIVATE LINKER:--version-script=${root}/runtime/exports.map LINKER:-z,noexecstack,-z,defs)

add_executable(app ${root}/tests/consumers/app.cpp)
target_link_libraries(app PRIVATE halops)
