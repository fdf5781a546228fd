# Finds Halide 21: wherever CMAKE_PREFIX_PATH says, or in the wheel that scripts/build installs into .venv.
file(GLOB halide_wheel ${PROJECT_SOURCE_DIR}/.venv/lib/python3*/site-packages/halide/lib64/cmake)
list(APPEND CMAKE_PREFIX_PATH ${halide_wheel})
find_package(Halide 21 REQUIRED)
