# Pins release 1.0.0 (0c14781). Everything here passes against that release, and stands for programs that were written
# for it. When a test here fails, change the library and leave the test as it is.
find_package(nlohmann_json REQUIRED)

add_executable(halops_release_tests
    api_test.cpp declarations_test.cpp initializers_test.cpp schedules_test.cpp variants_test.cpp)
target_link_libraries(halops_release_tests PRIVATE halops::halops GTest::gtest_main nlohmann_json::nlohmann_json)
target_compile_options(halops_release_tests PRIVATE -O0 -Wno-missing-braces)
target_compile_definitions(halops_release_tests PRIVATE RELEASE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_precompile_headers(halops_release_tests PRIVATE <gtest/gtest.h>)

set(aligned aligned_input=true aligned_output=true)
halops_add_variant(halops_release_tests depthwise app_window STORAGES buffer texture
    TILE kernel=3 stride=1 channels=4 columns=2 rows=2 threads=32 row_by_row=true ${aligned})
halops_add_variant(halops_release_tests conv app_long LAYOUTS nchw
    TILE channels=4 threads=8 pixel_threads=4 compensated=true)
halops_add_variant(halops_release_tests separable app_patch
    TILE kernel=3 stride=1 patch_columns=2 patch_rows=2 columns=4 channels=4 threads=2 pixel_threads=4 slices=2 depth=8
         local=true ${aligned})
halops_add_variant(halops_release_tests post_ops app_chain)
halops_add_variant(halops_release_tests fc_weights app_copy TYPES u32)
halops_add_variant(halops_release_tests pack_weights app_pack TYPES f32)
halops_write_variant_table(halops_release_tests release_variants)

add_test(NAME Release COMMAND halops_release_tests --gtest_brief=1)
if(PROJECT_IS_TOP_LEVEL)
    add_test(NAME ReleaseCMakeNames
        COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_names.cmake)
endif()
