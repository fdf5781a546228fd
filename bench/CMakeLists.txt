find_package(benchmark REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(halops_bench STATIC bench.cpp roofline.cpp table.cpp workload.cpp)
target_link_libraries(halops_bench PUBLIC halops_harness PRIVATE benchmark::benchmark nlohmann_json::nlohmann_json)

find_package(CLBlast QUIET)
if(CLBlast_FOUND)
    add_executable(halops_clblast clblast.cpp)
    target_link_libraries(halops_clblast PRIVATE halops_harness clblast)
endif()
