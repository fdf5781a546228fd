cmake_minimum_required(VERSION 3.28)
project(halops VERSION 0.1.0 LANGUAGES C CXX)

option(HALOPS_BUILD_TOOLS "Build the halops command, the benchmarks and the examples" ${PROJECT_IS_TOP_LEVEL})
option(HALOPS_BUILD_TESTS "Build the tests; needs the tools" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
add_compile_options(-Wall -Wextra)

find_package(OpenCL REQUIRED)
include(cmake/FindHalideWheel.cmake)
include(cmake/HalopsVariants.cmake)

add_subdirectory(generators)
add_subdirectory(runtime)
if(HALOPS_BUILD_TOOLS)
    add_subdirectory(tools)
    add_subdirectory(bench)
#EX
endif()
#REST
