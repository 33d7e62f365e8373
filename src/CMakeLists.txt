# One library for each folder. A folder sees the headers of the folders that it USES and no others: each is reached
# through an include path of its own, which holds nothing but a link to it. WITHOUT leaves out some of the sources.
function(manywing_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 LAYER "" "WITHOUT" "USES;PUBLIC;PRIVATE")
  cmake_path(GET folder FILENAME name)
  cmake_path(GET folder PARENT_PATH parent)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cpp)
  if(LAYER_WITHOUT)
    list(FILTER sources EXCLUDE REGEX "^${folder}/${LAYER_WITHOUT}")
  endif()
  set(headers ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${headers}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${headers}/${folder} SYMBOLIC)
  list(TRANSFORM LAYER_USES PREPEND manywing_)

  add_library(manywing_${name} STATIC ${sources})
  target_include_directories(manywing_${name} PUBLIC ${headers})
  target_link_libraries(manywing_${name} PUBLIC ${LAYER_USES} ${LAYER_PUBLIC} PRIVATE ${LAYER_PRIVATE})
  # They go into the shared library too, where nothing may replace their functions.
  set_target_properties(manywing_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(manywing_${name} PRIVATE -fno-semantic-interposition)
  manywing_warnings(manywing_${name})
  manywing_unity(manywing_${name} 0)
endfunction()

# Joins so many of a target's sources at a time, or with 0 all.
function(manywing_unity target count)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${MANYWING_UNITY} UNITY_BUILD_BATCH_SIZE ${count})
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    # Highway includes a file of kernels in itself, once for each kind of processor.
    file(STRINGS ${source} includes_itself REGEX "hwy/foreach_target.h")
    if(includes_itself)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
endfunction()

function(manywing_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${MANYWING_WERROR}>:-Werror>)
  # GCC 12 warns falsely about "text" + std::string (its bug 105329), and later ones about spans taken from a view.
  target_compile_options(${target} PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-dangling-reference>")
endfunction()

manywing_layer(core PUBLIC fmt::fmt PRIVATE ${UTF8PROC_LIBRARY})
target_include_directories(manywing_core SYSTEM PRIVATE ${UTF8PROC_INCLUDE_DIR})
target_include_directories(manywing_core PUBLIC ${PROJECT_SOURCE_DIR}/include)

manywing_layer(config USES core PRIVATE tomlplusplus::tomlplusplus)

manywing_layer(kernels USES core PRIVATE hwy::hwy hwy::hwy_contrib Threads::Threads ${OPENBLAS_LIBRARY}
               ${CMAKE_DL_LIBS})
target_include_directories(manywing_kernels SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR})
# The kernels say where they want fused multiply-adds, so that vector and scalar tails round alike.
target_compile_options(manywing_kernels PRIVATE -ffp-contract=off)
# A tile is an array of registers, which SVE's vectors of unknown length cannot form. Those processors have NEON too.
set(unused_targets HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)
# With -march=native on the newest processors, Highway 1.0.3 takes a target for its baseline that it does not compile.
if(hwy_VERSION VERSION_LESS 1.0.4)
  string(APPEND unused_targets |HWY_AVX3_DL)
endif()
target_compile_definitions(manywing_kernels PRIVATE "HWY_DISABLED_TARGETS=(${unused_targets})")
target_compile_definitions(manywing_kernels PUBLIC MANYWING_BUILD_MARK="${PROJECT_VERSION}")
# The test for data races links its own copy of this file in place of the library's.
set_source_files_properties(kernels/crew.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# MPI has a library of its own, because the Python package loads it only for those who give a communicator.
manywing_layer(parallel WITHOUT mpi/ USES core)
manywing_layer(parallel/mpi USES parallel PUBLIC MPI::MPI_CXX PRIVATE Threads::Threads)
manywing_layer(storage USES core PRIVATE HDF5::HDF5 ZLIB::ZLIB)
manywing_layer(models USES config kernels)
manywing_layer(optimization USES models parallel)
manywing_layer(similarity USES kernels parallel)
manywing_layer(data USES config similarity storage)
manywing_layer(imputation USES data)
manywing_layer(trained USES data models imputation)
manywing_layer(answers USES trained)
manywing_layer(explanation USES answers PRIVATE nlohmann_json::nlohmann_json)
manywing_layer(generative USES answers)
manywing_layer(evaluation USES answers PRIVATE nlohmann_json::nlohmann_json)
manywing_layer(training USES evaluation optimization)
manywing_layer(report USES evaluation explanation PRIVATE PNG::PNG cereal::cereal nlohmann_json::nlohmann_json)
manywing_layer(run USES training report PRIVATE cereal::cereal nlohmann_json::nlohmann_json)
manywing_layer(advice USES data)
manywing_layer(api USES run mpi)
manywing_layer(tables USES data PRIVATE pugixml::pugixml Iconv::Iconv Threads::Threads ZLIB::ZLIB)
if(MATIO_LIBRARY AND MATIO_INCLUDE_DIR)
  target_link_libraries(manywing_tables PRIVATE ${MATIO_LIBRARY})
  target_include_directories(manywing_tables SYSTEM PRIVATE ${MATIO_INCLUDE_DIR})
  target_compile_definitions(manywing_tables PRIVATE MANYWING_HAS_MATIO)
endif()
manywing_layer(nuswide USES storage)
manywing_layer(diagnosis USES kernels parallel storage)
manywing_layer(cli WITHOUT main.cpp USES run mpi advice generative tables nuswide diagnosis
               PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(manywing_cli PUBLIC MANYWING_VERSION="${PROJECT_VERSION}")

add_executable(manywing cli/main.cpp)
target_link_libraries(manywing PRIVATE manywing_cli CLI11::CLI11)
manywing_warnings(manywing)

# The public API. The layer that defines it draws in the rest.
add_library(manywing_library SHARED $<TARGET_OBJECTS:manywing_api>)
add_library(manywing::manywing ALIAS manywing_library)
set_target_properties(manywing_library PROPERTIES OUTPUT_NAME manywing EXPORT_NAME manywing LINKER_LANGUAGE CXX
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_link_libraries(manywing_library PUBLIC MPI::MPI_CXX PRIVATE manywing_api)
target_link_options(manywing_library PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cmake/exports.map)
target_compile_features(manywing_library PUBLIC cxx_std_17)
target_include_directories(manywing_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:include>)
# Where the libraries came from modules, these files keep finding them. They have those paths in the build folder too,
# where CMake would otherwise add an empty one, and so let the working folder supply libraries.
set_target_properties(manywing manywing_library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
if(conda_prefix AND has_conda_compiler)
  # CMake leaves out an environment that lies within the checkout.
  set_property(TARGET manywing manywing_library APPEND PROPERTY INSTALL_RPATH ${conda_prefix}/lib)
endif()

if(TARGET manywing_cuda)
  include(GNUInstallDirs)
  add_dependencies(manywing manywing_cuda)
  set_property(TARGET manywing APPEND PROPERTY INSTALL_RPATH "$ORIGIN" "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
  set_property(TARGET manywing_library APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
endif()
