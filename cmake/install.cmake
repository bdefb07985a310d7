# What the wheel holds: the command, the Python package, and the core for find_package(herdmask).
# Each finds its libraries in the environment that it is installed in.
include(CMakePackageConfigHelpers)

set_target_properties(herdmask PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
set_target_properties(herdmask_core PROPERTIES INSTALL_RPATH $ORIGIN)
set_target_properties(python_package PROPERTIES INSTALL_RPATH $ORIGIN/../../..)

install(TARGETS herdmask DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(TARGETS python_package DESTINATION ${SKBUILD_PLATLIB_DIR}/herdmask)
install(DIRECTORY bindings/herdmask DESTINATION ${SKBUILD_PLATLIB_DIR} PATTERN __pycache__ EXCLUDE)

install(TARGETS herdmask_core EXPORT herdmask-targets DESTINATION lib)
install(DIRECTORY native/ DESTINATION include/herdmask FILES_MATCHING PATTERN *.h)
install(EXPORT herdmask-targets NAMESPACE herdmask:: DESTINATION lib/cmake/herdmask)
write_basic_package_version_file(herdmask-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/herdmask-config.cmake ${PROJECT_BINARY_DIR}/herdmask-config-version.cmake
  DESTINATION lib/cmake/herdmask)
