find_package(GTest REQUIRED)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp fuzz/targets.cpp)
add_executable(unit_tests ${unit_sources})
target_include_directories(unit_tests PRIVATE .)
target_link_libraries(unit_tests PRIVATE manywing_cli hwy::hwy GTest::gmock_main)
# The code under test is optimised; the tests themselves only need to compile quickly.
target_compile_options(unit_tests PRIVATE -O1)
target_precompile_headers(unit_tests PRIVATE <gmock/gmock.h> <filesystem> <fmt/core.h>)
add_test(NAME unit_tests COMMAND unit_tests --gtest_brief=1)

add_executable(api_example ../docs/example/example.cpp)
target_link_libraries(api_example PRIVATE manywing::manywing)

foreach(name sgemm_rate products search)
  add_executable(${name} bench/${name}.cpp)
  target_link_libraries(${name} PRIVATE manywing_evaluation)
endforeach()

# Only tests/fuzz/run links the entry, but every build compiles it.
add_library(fuzz_entry OBJECT fuzz/entry.cpp)
target_include_directories(fuzz_entry PUBLIC . ${PROJECT_SOURCE_DIR}/include)
if(MANYWING_FUZZ)
  add_executable(fuzzer fuzz/targets.cpp ../src/training/record.cpp)
  target_include_directories(fuzzer PRIVATE ../src)
  target_link_libraries(fuzzer PRIVATE fuzz_entry manywing_config manywing_importers cereal::cereal)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
