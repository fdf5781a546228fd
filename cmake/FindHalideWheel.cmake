# Finds Halide 21: wherever CMAKE_PREFIX_PATH says, or its wheel, in .venv (as scripts/build installs it) or in the
# active Python environment.
file(GLOB halide_wheels ${PROJECT_SOURCE_DIR}/.venv/lib/python3*/site-packages/halide
    $ENV{VIRTUAL_ENV}/lib/python3*/site-packages/halide)
# The library itself needs one header, for the layout of halide_buffer_t.
find_path(HALOPS_HALIDE_INCLUDE_DIR HalideRuntime.h HINTS ${halide_wheels} PATH_SUFFIXES include halide/include
    NO_CMAKE_FIND_ROOT_PATH)
if(NOT HALOPS_HALIDE_INCLUDE_DIR)
    message(FATAL_ERROR "Halide was not found: run `pip install halide==21.0.0` in an active virtual environment")
endif()
if(NOT HALOPS_GENERATOR)
    list(APPEND CMAKE_PREFIX_PATH ${HALOPS_HALIDE_INCLUDE_DIR}/../lib64/cmake)
    find_package(Halide 21 REQUIRED)
endif()
