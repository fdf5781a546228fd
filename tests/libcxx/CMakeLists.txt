# A project of its own, as it needs Clang and libc++.
cmake_minimum_required(VERSION 3.28)
project(halops_libcxx CXX)
include(../host_code.cmake)

# The variants' objects hold no C++ library types, but their table does.
add_library(halops SHARED ${root}/build/runtime/variants/halops_builtin_variants.cpp)
add_host_code(halops)
set_target_properties(halops PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_link_options(halops PRIVATE LINKER:--version-script=${root}/runtime/exports.map LINKER:-z,noexecstack,-z,defs)

add_executable(app ${root}/tests/consumers/app.cpp)
target_link_libraries(app PRIVATE halops)
