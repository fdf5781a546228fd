find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(lowering)
add_subdirectory(driver)
add_subdirectory(release)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# The library does not export its memory planner.
add_executable(halops_tests ${sources} ../runtime/program/memory_planner.cpp)
target_link_libraries(halops_tests PRIVATE halops_harness GTest::gmock_main)
target_include_directories(halops_tests SYSTEM PRIVATE ${HALOPS_HALIDE_INCLUDE_DIR})
target_compile_options(halops_tests PRIVATE -O0)
target_precompile_headers(halops_tests PRIVATE <gmock/gmock.h>)
halops_add_variant(halops_tests conv one_quad_a_step
    TILE channels=4 columns=4 threads=8 pixel_threads=8 local=true aligned_input=true aligned_output=true)
halops_add_variant(halops_tests conv register_4x8
    TILE channels=8 columns=4 threads=4 pixel_threads=16 aligned_input=true aligned_output=true)
halops_write_variant_table(halops_tests test_variants)
gtest_discover_tests(halops_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

# Oclgrind reports out-of-bounds accesses and data races, but does not fail by itself.
foreach(shard RANGE 3)
    add_test(NAME Oclgrind${shard} COMMAND oclgrind --data-races --uniform-writes --check-api --local-mem-size 65536
        $<TARGET_FILE:halops_tests> --gtest_filter=*OnOneShapeWithTails*:*RandomProblems*:*WithEveryLaunch* --gtest_brief=1)
    set_tests_properties(Oclgrind${shard} PROPERTIES
        ENVIRONMENT "GTEST_TOTAL_SHARDS=4;GTEST_SHARD_INDEX=${shard}"
        FAIL_REGULAR_EXPRESSION "Invalid |[Dd]ata race|divergence|Unaligned|OCLGRIND|Oclgrind -")
endforeach()

add_test(NAME OclgrindsBlockingFlush COMMAND oclgrind $<TARGET_FILE:halops_tests> --gtest_filter=*PackingThatWaits*)
set_tests_properties(OclgrindsBlockingFlush PROPERTIES TIMEOUT 300)  # Its fault is a deadlock.

# The second driver. Unlike PoCL, it makes images from buffers, and multiplies in f16.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    add_test(NAME IntelRuntime
        COMMAND halops_tests --gtest_filter=Texture*:ImageFromBuffer*:*WithTails*_texture-*_fast_* --gtest_brief=1)
    add_test(NAME IntelRuntimeInF16 COMMAND halops_tests --gtest_filter=*EveryVariant*_f16_*_fast* --gtest_brief=1)
    set(intel ${PROJECT_SOURCE_DIR}/.venv/intel/lib/libintelocl.so)
    set_tests_properties(IntelRuntime IntelRuntimeInF16 PROPERTIES ENVIRONMENT
        "OCL_ICD_VENDORS=${intel};HALOPS_EXPECT_IMAGE_VIEWS=1;HALOPS_EXPECT_F16=1")
endif()

# Mesa's driver, on the CPU, whose compiled kernels allow smaller work groups than its device does. Debian 12's has
# images, but no f16 to switch on.
set(rusticl ${PROJECT_SOURCE_DIR}/.venv/mesa/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/libRusticlOpenCL.so.1)
add_test(NAME Rusticl
    COMMAND halops_tests --gtest_filter=*WithTails*_general:*WithTails*_general_texture --gtest_brief=1)
set_tests_properties(Rusticl PROPERTIES ENVIRONMENT
    "OCL_ICD_VENDORS=${rusticl};RUSTICL_ENABLE=llvmpipe;RUSTICL_FEATURES=fp16")

add_test(NAME Command COMMAND ${PROJECT_SOURCE_DIR}/.venv/bin/pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(Command PROPERTIES ENVIRONMENT HALOPS_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_test(NAME ReadmeExample COMMAND readme_example)
add_test(NAME MobileNetV2 COMMAND mobilenet_v2 --batch 2)
add_test(NAME MobileNetV2InF16 COMMAND mobilenet_v2 --type f16)
