find_package(CLI11 REQUIRED)
find_package(xtensor REQUIRED)
find_package(Threads REQUIRED)

# What the command, the benchmarks, the examples and the tests share.
add_library(halops_harness STATIC cases.cpp host_array.cpp reference.cpp trial.cpp)
target_include_directories(halops_harness PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(halops_harness PUBLIC halops::halops Threads::Threads)
set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS -O3)

add_executable(halops_command main.cpp commands.cpp npy.cpp)
set_target_properties(halops_command PROPERTIES OUTPUT_NAME halops)
target_link_libraries(halops_command PRIVATE halops_harness halops_bench CLI11::CLI11 xtensor)
