# `cmake --install`, the CMake package, and the .deb.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS manywing)
install(TARGETS manywing_library EXPORT manywing-targets)
if(TARGET manywing_cuda)
  install(TARGETS manywing_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT cuda)
endif()
install(DIRECTORY include/manywing TYPE INCLUDE)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/manywing)
install(EXPORT manywing-targets NAMESPACE manywing:: DESTINATION ${package_folder})
write_basic_package_version_file(manywing-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/manywing-config.cmake ${PROJECT_BINARY_DIR}/manywing-config-version.cmake
        DESTINATION ${package_folder})

set(shared_folder ${CMAKE_INSTALL_DATADIR}/manywing)
install(DIRECTORY launch/recipes DESTINATION ${shared_folder}/launch)
install(FILES launch/train.sbatch launch/array.sbatch launch/hosts.example DESTINATION ${shared_folder}/launch)
install(DIRECTORY docs datasets DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS)
install(FILES README.md TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The manywing project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "MPI trainer of one compact vector for objects with several typed views")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libopenmpi-dev)
# The package leaves out the CUDA module, so that it depends on nothing of CUDA.
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};manywing;Unspecified;/")
include(CPack)
