find_package(CLI11 REQUIRED)
find_package(xtensor REQUIRED)
find_package(Threads REQUIRED)

file(GLOB lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bench/problems/*.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${lists})
foreach(list IN LISTS lists)
    cmake_path(GET list STEM name)
    file(READ ${list} text)
    string(APPEND embedded "{\"${name}\", R\"list(${text})list\"},\n")
endforeach()
file(CONFIGURE OUTPUT problem_lists.inc CONTENT "@embedded@" @ONLY)

# What the command, the benchmarks, the examples and the tests share.
add_library(halops_harness STATIC cases.cpp host_array.cpp reference.cpp trial.cpp)
target_include_directories(halops_harness PUBLIC ${PROJECT_SOURCE_DIR} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(halops_harness PUBLIC halops::halops Threads::Threads)
set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS -O3)

add_executable(halops_command main.cpp commands.cpp npy.cpp)
set_target_properties(halops_command PROPERTIES OUTPUT_NAME halops)
target_link_libraries(halops_command PRIVATE halops_harness halops_bench CLI11::CLI11 xtensor)
