# A build that is given its generator has no lowering to test.
if(NOT TARGET halops_lowering)
    return()
endif()

add_executable(halops_lowering_tests passes_test.cpp)
target_link_libraries(halops_lowering_tests PRIVATE halops_lowering GTest::gmock_main)
target_precompile_headers(halops_lowering_tests REUSE_FROM halops_lowering)
add_test(NAME Lowering COMMAND halops_lowering_tests --gtest_brief=1)
