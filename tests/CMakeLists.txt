find_package(GTest REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support OBJECT ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC manywing_api manywing_cli hwy::hwy GTest::gmock)
# The code under test is optimised; the tests themselves only need to compile quickly.
target_compile_options(test_support PUBLIC -O1)
target_precompile_headers(test_support PRIVATE <gmock/gmock.h> <filesystem> <fmt/format.h>)

function(manywing_tests name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support)
  target_precompile_headers(${name} REUSE_FROM test_support)
  manywing_unity(${name} 8)
endfunction()

file(GLOB parallel_sources CONFIGURE_DEPENDS parallel/*.cpp)
manywing_tests(parallel_tests ${parallel_sources})

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS *_test.cpp fuzz/targets.cpp)
list(REMOVE_ITEM unit_sources ${parallel_sources})
manywing_tests(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE GTest::gmock_main)
add_test(NAME unit_tests COMMAND unit_tests --gtest_brief=1)

# In place of the CUDA module, it runs the GPU's work on the processor.
function(emulated_gpu name)
  add_library(${name} MODULE ${ARGN} mocks/emulated_gpu.cpp)
  target_include_directories(${name} PRIVATE ../src)
  target_include_directories(${name} SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR})
  target_compile_definitions(${name} PRIVATE MANYWING_BUILD_MARK="${PROJECT_VERSION}")
  target_compile_options(${name} PRIVATE -ffp-contract=off)
  target_link_libraries(${name} PRIVATE ${OPENBLAS_LIBRARY} Threads::Threads)
endfunction()
emulated_gpu(emulated_gpu)

if(TARGET manywing_cuda)
  set_property(TARGET unit_tests APPEND PROPERTY BUILD_RPATH ${PROJECT_BINARY_DIR})
endif()

add_library(full_quota MODULE mocks/full_quota.cpp)
add_executable(fit_arrays mocks/fit_arrays.cpp)
target_link_libraries(fit_arrays PRIVATE manywing::manywing)
add_executable(failing_rank mocks/failing_rank.cpp)
target_link_libraries(failing_rank PRIVATE manywing::manywing)

# Only `tests/run --slow` builds these: the code that runs on several threads, under ThreadSanitizer.
file(GLOB threaded_sources CONFIGURE_DEPENDS ../src/similarity/*.cpp ../src/evaluation/retrieval.cpp
     ../src/evaluation/ranked_list.cpp ../src/evaluation/cluster_scores.cpp ../src/optimization/*.cpp
     ../src/kernels/crew.cpp ../src/kernels/cpu/vectors.cpp ../src/kernels/cpu/updates.cpp)
add_executable(races EXCLUDE_FROM_ALL kernels/races.cpp ${threaded_sources})
target_include_directories(races PRIVATE ../src)
target_link_libraries(races PRIVATE manywing_evaluation hwy::hwy)
emulated_gpu(gpu_races EXCLUDE_FROM_ALL)
add_dependencies(races gpu_races)
foreach(name races gpu_races)
  target_compile_options(${name} PRIVATE -O1 -g -fsanitize=thread)
  target_link_options(${name} PRIVATE -fsanitize=thread)
endforeach()

add_executable(api_example ../docs/example/example.cpp)
target_link_libraries(api_example PRIVATE manywing::manywing)

add_executable(memory_example ../docs/example/in_memory.cpp)
target_link_libraries(memory_example PRIVATE manywing::manywing)

add_executable(products bench/products.cpp)
target_link_libraries(products PRIVATE manywing_evaluation)
# Highway includes that file in itself.
target_include_directories(products PRIVATE .)
target_link_libraries(products PRIVATE hwy::hwy)
target_compile_definitions(products PRIVATE $<TARGET_PROPERTY:manywing_kernels,COMPILE_DEFINITIONS>)

# Only tests/fuzz/run links the entry, but every build compiles it.
add_library(fuzz_entry OBJECT fuzz/entry.cpp)
target_include_directories(fuzz_entry PUBLIC . ${PROJECT_SOURCE_DIR}/include)
if(MANYWING_FUZZ)
  add_executable(fuzzer fuzz/targets.cpp ../src/run/record.cpp)
  target_include_directories(fuzzer PRIVATE ../src)
  target_link_libraries(fuzzer PRIVATE fuzz_entry manywing_config manywing_tables manywing_nuswide cereal::cereal)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
