# The compiled modules of the Python package. The build folder gets a whole package, in python/manywing.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_DIR
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 2.4 CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/manywing)
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/manywing manywing/*)
foreach(entry ${entries})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/manywing/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

function(manywing_module name)
  nanobind_add_module(${name} NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS NB_DOMAIN manywing ${ARGN})
  target_link_options(${name} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  # With an RPATH in place of a RUNPATH, a conda environment's libraries are preferred to the system's. Otherwise an
  # older libstdc++ would be loaded, and then break the packages that are imported later.
  target_link_options(${name} PRIVATE LINKER:--disable-new-dtags)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH_USE_LINK_PATH ON)
  manywing_warnings(${name})
  if(SKBUILD)
    install(TARGETS ${name} LIBRARY DESTINATION manywing)
  endif()
endfunction()

manywing_module(_core module.cpp arrays.cpp numpy_arrays.cpp description.cpp model.cpp explanation.cpp generative.cpp training.cpp
                forks.cpp)
manywing_unity(_core 0)
target_compile_definitions(_core PRIVATE MANYWING_VERSION="${PROJECT_VERSION}")

# A process has one libopenblas.so, which may be NumPy's. With a hidden copy of its own, the module has the bits and
# the speed of the program, and leaves NumPy's threads alone.
file(REAL_PATH ${OPENBLAS_LIBRARY} openblas_file)
cmake_path(GET openblas_file PARENT_PATH openblas_folder)
find_library(OPENBLAS_ARCHIVE libopenblas.a PATHS ${openblas_folder} NO_DEFAULT_PATH)
find_library(GFORTRAN_LIBRARY NAMES gfortran libgfortran.so.5)
find_library(GOMP_LIBRARY NAMES gomp libgomp.so.1)
target_link_libraries(_core PRIVATE manywing_run manywing_advice manywing_explanation manywing_generative manywing_tables)
if(OPENBLAS_ARCHIVE AND GFORTRAN_LIBRARY)
  # An archive does not say whether it needs OpenMP. The linker drops that if not.
  target_link_libraries(_core PRIVATE manywing_kernels ${OPENBLAS_ARCHIVE} ${GFORTRAN_LIBRARY}
                        $<$<BOOL:${GOMP_LIBRARY}>:${GOMP_LIBRARY}>)
endif()
target_link_options(_core PRIVATE LINKER:--as-needed)

# MPI is in a module of its own, so that only those who give a communicator load it, and do so after mpi4py.
manywing_module(_mpi mpi_module.cpp)
target_link_libraries(_mpi PRIVATE manywing_mpi)

if(SKBUILD)
  install(TARGETS manywing DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()

if(TARGET manywing_cuda)
  set_property(TARGET _core APPEND PROPERTY BUILD_RPATH ${PROJECT_BINARY_DIR})
  set_property(TARGET _core APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
endif()
if(TARGET manywing_cuda AND SKBUILD)
  install(TARGETS manywing_cuda LIBRARY DESTINATION manywing)
  set_property(TARGET manywing APPEND PROPERTY INSTALL_RPATH
               "$ORIGIN/../lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages/manywing")
endif()
