find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(compiler)
add_subdirectory(driver)

file(GLOB sources CONFIGURE_DEPENDS *.cpp */*_test.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/(compiler|driver)/")
# The library does not export these two.
add_executable(halops_tests ${sources} ../runtime/program/memory_planner.cpp ../runtime/opencl/retarget.cpp)
target_link_libraries(halops_tests PRIVATE halops_harness halops::halops GTest::gmock_main fmt::fmt-header-only)
target_include_directories(halops_tests SYSTEM PRIVATE ${HALOPS_HALIDE_INCLUDE_DIR})
target_compile_options(halops_tests PRIVATE -O0)
target_compile_definitions(halops_tests PRIVATE TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
set_target_properties(halops_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
halops_add_variant(halops_tests conv one_quad_a_step
    TILE channels=4 columns=4 threads=8 pixel_threads=8 local=true aligned_input=true aligned_output=true)
halops_add_variant(halops_tests conv register_4x8
    TILE channels=8 columns=4 threads=4 pixel_threads=16 aligned_input=true aligned_output=true)
halops_write_variant_table(halops_tests test_variants)

# in_shards(<name> <count> COMMAND ... [ENVIRONMENT ...] [PROPERTIES ...]). The tests of a shard share their compiles.
function(in_shards name count)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "COMMAND;ENVIRONMENT;PROPERTIES")
    foreach(shard RANGE 1 ${count})
        math(EXPR index "${shard} - 1")
        add_test(NAME ${name}${shard} COMMAND ${arg_COMMAND} --gtest_brief=1)
        set_tests_properties(${name}${shard} PROPERTIES ${arg_PROPERTIES}
            ENVIRONMENT "GTEST_TOTAL_SHARDS=${count};GTEST_SHARD_INDEX=${index};${arg_ENVIRONMENT}")
    endforeach()
endfunction()

# Intel's driver compiles several times faster than PoCL. It also makes images from buffers, and multiplies in f16.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    set(intel OCL_ICD_VENDORS=${PROJECT_SOURCE_DIR}/.venv/intel/lib/libintelocl.so
        HALOPS_EXPECT_IMAGE_VIEWS=1 HALOPS_EXPECT_F16=1 HALOPS_EXPECT_REPLAYS=1)
endif()
in_shards(Library 2 COMMAND halops_tests --gtest_filter=-*EveryVariant* ENVIRONMENT ${intel})
in_shards(EveryVariant 4 COMMAND halops_tests --gtest_filter=*TileEdges* ENVIRONMENT ${intel})
# Freed memory is overwritten here, so that a driver's use of a released object crashes every time.
in_shards(Pocl 1 ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.perturb=165
    COMMAND halops_tests --gtest_filter=Texture*:ImageFromBuffer*:InputImages*:Networks.ReadImages*:CommandBuffers*:*WithTails*_general*:*WithTails*_matrix_*:*WithTails*_warpgroup_64x64x*)

# Oclgrind reports out-of-bounds accesses and data races, but does not fail by itself.
in_shards(Oclgrind 4
    COMMAND oclgrind --data-races --uniform-writes --check-api --local-mem-size 262144
        $<TARGET_FILE:halops_tests> --gtest_filter=*OnOneShapeWithTails*:*RandomProblems.Match*:*WithEveryLaunch*
    PROPERTIES FAIL_REGULAR_EXPRESSION "Invalid |[Dd]ata race|divergence|Unaligned|OCLGRIND|Oclgrind -")

add_test(NAME OclgrindsBlockingFlush COMMAND oclgrind $<TARGET_FILE:halops_tests> --gtest_filter=*PackingThatWaits*)
set_tests_properties(OclgrindsBlockingFlush PROPERTIES TIMEOUT 300)  # Its fault is a deadlock.

# Mesa's driver, on the CPU, whose compiled kernels allow smaller work groups than its device does. Debian 12's has
# images, but no f16 to switch on.
set(rusticl ${PROJECT_SOURCE_DIR}/.venv/mesa/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/libRusticlOpenCL.so.1)
add_test(NAME Rusticl
    COMMAND halops_tests --gtest_filter=*WithTails*_general:*WithTails*_general_texture --gtest_brief=1)
set_tests_properties(Rusticl PROPERTIES ENVIRONMENT
    "OCL_ICD_VENDORS=${rusticl};RUSTICL_ENABLE=llvmpipe;RUSTICL_FEATURES=fp16")

function(add_pytest name)
    add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/.venv/bin/pytest -q -p no:cacheprovider ${ARGN}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()
add_pytest(Command bench command docs generators)
add_pytest(Passes passes)
add_pytest(Importers importers)
add_pytest(Bindings bindings)
set_tests_properties(Command Passes Importers Bindings PROPERTIES
    ENVIRONMENT "HALOPS_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};PYTHONPATH=${PROJECT_BINARY_DIR}/python;ORT_DISABLE_TELEMETRY=1;${intel}")
add_test(NAME MobileNetV2 COMMAND mobilenet_v2 --batch 2)
add_test(NAME MobileNetV2InF16 COMMAND mobilenet_v2 --type f16)
set_tests_properties(MobileNetV2InF16 PROPERTIES ENVIRONMENT "${intel}")
