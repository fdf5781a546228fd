find_package(benchmark REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(halops_bench STATIC bench.cpp table.cpp workload.cpp)
target_link_libraries(halops_bench PUBLIC halops_harness PRIVATE benchmark::benchmark nlohmann_json::nlohmann_json)
