find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(halops_bench STATIC bench.cpp roofline.cpp table.cpp workload.cpp)
target_link_libraries(halops_bench PUBLIC halops_harness PRIVATE benchmark::benchmark nlohmann_json::nlohmann_json)

find_package(CLBlast QUIET)
if(CLBlast_FOUND)
    add_executable(halops_clblast clblast.cpp)
    target_link_libraries(halops_clblast PRIVATE halops_harness clblast CLI11::CLI11)
    target_compile_definitions(halops_clblast PRIVATE CL_TARGET_OPENCL_VERSION=120)
endif()
