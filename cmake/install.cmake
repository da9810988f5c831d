# Installs the archive, the public headers and the files for find_package(pqlab).
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/pqlab)
install(TARGETS pqlab EXPORT pqlab INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT pqlab NAMESPACE pqlab:: FILE pqlabConfig.cmake DESTINATION ${package})
install(DIRECTORY ${headers}/pqlab TYPE INCLUDE PATTERN build.h EXCLUDE)
install(FILES ${choice}/choice.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/pqlab RENAME build.h)

# Before 1.0, a new minor version may change the interface.
write_basic_package_version_file(${PROJECT_BINARY_DIR}/pqlabConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/pqlabConfigVersion.cmake DESTINATION ${package})
