find_package(GTest REQUIRED)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
add_executable(unit_tests ${unit_sources})
target_include_directories(unit_tests PRIVATE .)
target_link_libraries(unit_tests PRIVATE manywing_cli hwy::hwy GTest::gmock_main)
# The code under test is optimised; the tests themselves only need to compile quickly.
target_compile_options(unit_tests PRIVATE -O1)
target_precompile_headers(unit_tests PRIVATE <gmock/gmock.h> <filesystem> <fmt/core.h>)
add_test(NAME unit_tests COMMAND unit_tests --gtest_brief=1)

add_executable(api_example end_to_end/api_example.cpp)
target_link_libraries(api_example PRIVATE manywing_training)

add_executable(sgemm_rate bench/sgemm_rate.cpp)
target_link_libraries(sgemm_rate PRIVATE manywing_kernels)
