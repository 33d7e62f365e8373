# The module for GPUs. Nothing links to it, and whatever is wrong with a host's CUDA, the rest must still be built.
find_package(CUDAToolkit 12 QUIET)
if(NOT TARGET CUDA::cublas)
  return()
endif()

set(cuda_source ${PROJECT_SOURCE_DIR}/src/kernels/cuda/module.cu)
set(cuda_mark MANYWING_BUILD_MARK="${PROJECT_VERSION}")
# Warning 554 is about a conversion that a constraint has ruled out.
set(cuda_options --expt-relaxed-constexpr -fmad=false -diag-suppress=554)

# Each nvcc takes only some C++ compilers.
if(NOT DEFINED MANYWING_CUDA_COMPILES)
  set(trial ${PROJECT_BINARY_DIR}/cuda-trial)
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -ccbin ${CMAKE_CXX_COMPILER} -std=c++20 ${cuda_options}
                          -D${cuda_mark} -I${PROJECT_SOURCE_DIR}/src -arch=compute_75 -shared -Xcompiler=-fPIC
                          ${cuda_source} -o ${trial}.so
                  RESULT_VARIABLE status OUTPUT_FILE ${trial}.log ERROR_FILE ${trial}.log)
  string(COMPARE EQUAL "${status}" 0 compiles)
  set(MANYWING_CUDA_COMPILES ${compiles} CACHE INTERNAL "")
  file(REMOVE ${trial}.so)
  if(NOT compiles)
    message(WARNING "The module for GPUs is left out, because nvcc fails. See ${trial}.log.")
  endif()
endif()
if(NOT MANYWING_CUDA_COMPILES)
  return()
endif()

set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
# The driver compiles the first for any other GPU, at its first use.
set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90-real CACHE STRING "")
enable_language(CUDA)
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # CMake knows this only from 3.25.2 on.

add_library(manywing_cuda MODULE ${cuda_source})
target_include_directories(manywing_cuda PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(manywing_cuda PRIVATE ${cuda_mark})
target_compile_options(manywing_cuda PRIVATE ${cuda_options} $<$<BOOL:${MANYWING_WERROR}>:-Werror=all-warnings>)
target_link_libraries(manywing_cuda PRIVATE CUDA::cublas)
set_target_properties(manywing_cuda PROPERTIES CUDA_VISIBILITY_PRESET hidden BUILD_WITH_INSTALL_RPATH ON
                      INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
