cmake_minimum_required(VERSION 3.28)
project(fetched CXX)

include(FetchContent)
set(HALOPS_OPERATORS depthwise)
set(HALOPS_TYPES f32)
FetchContent_Declare(halops GIT_REPOSITORY ${HALOPS_URL} GIT_TAG ${HALOPS_COMMIT})
FetchContent_MakeAvailable(halops)

add_executable(app ../app.cpp)
target_link_libraries(app PRIVATE halops::halops)
target_compile_definitions(app PRIVATE CALLS_OPENCL)
