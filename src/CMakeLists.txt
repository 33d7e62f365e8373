# One library for each folder. A folder sees the headers of the folders that it USES and no others: each is reached
# through an include path of its own, which holds nothing but a link to it.
function(manywing_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 LAYER "" "" "USES;PUBLIC;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  set(headers ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${headers}/${name} SYMBOLIC)
  list(TRANSFORM LAYER_USES PREPEND manywing_)

  add_library(manywing_${name} STATIC ${sources})
  target_include_directories(manywing_${name} PUBLIC ${headers})
  target_link_libraries(manywing_${name} PUBLIC ${LAYER_USES} ${LAYER_PUBLIC} PRIVATE ${LAYER_PRIVATE})
  manywing_warnings(manywing_${name})
endfunction()

function(manywing_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${MANYWING_WERROR}>:-Werror>)
  # GCC 12 warns falsely about "text" + std::string (its bug 105329).
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
endfunction()

manywing_layer(core PUBLIC fmt::fmt)
target_include_directories(manywing_core PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_include_directories(manywing_core SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})

manywing_layer(config USES core PRIVATE tomlplusplus::tomlplusplus)

manywing_layer(kernels USES core PRIVATE hwy::hwy hwy::hwy_contrib Threads::Threads ${OPENBLAS_LIBRARY})
target_include_directories(manywing_kernels SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR})
# The kernels say where they want fused multiply-adds, so that vector and scalar tails round alike.
target_compile_options(manywing_kernels PRIVATE -ffp-contract=off)

manywing_layer(parallel USES core kernels PUBLIC MPI::MPI_CXX PRIVATE Threads::Threads)
manywing_layer(storage USES core PRIVATE HDF5::HDF5 ZLIB::ZLIB)
manywing_layer(data USES core config kernels storage)
manywing_layer(models USES core config kernels)
manywing_layer(evaluation USES core kernels)
manywing_layer(inference USES data models evaluation storage)
manywing_layer(training USES inference parallel PRIVATE cereal::cereal nlohmann_json::nlohmann_json)
manywing_layer(importers USES core storage)
manywing_layer(cli USES training importers PRIVATE nlohmann_json::nlohmann_json)

add_executable(manywing cli/main.cpp)
target_link_libraries(manywing PRIVATE manywing_cli CLI11::CLI11)
target_compile_definitions(manywing PRIVATE MANYWING_VERSION="${PROJECT_VERSION}")
manywing_warnings(manywing)
# Parsing arguments takes no time, and optimising the parser takes a lot.
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
