# The command, both libraries, the header, and package files for pkg-config and CMake. The package
# files use relative paths, so the prefix can be chosen, or moved, after the build.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set_target_properties(dendrix_shared PROPERTIES EXPORT_NAME dendrix)
set_target_properties(dendrix_static PROPERTIES EXPORT_NAME static)
install(TARGETS dendrix)
install(TARGETS dendrix_shared dendrix_static EXPORT targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/dendrix.h TYPE INCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/dendrix)
install(EXPORT targets NAMESPACE dendrix:: FILE dendrixTargets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(dendrixConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/dendrixConfig.cmake ${PROJECT_BINARY_DIR}/dendrixConfigVersion.cmake
        DESTINATION ${package_dir})

file(RELATIVE_PATH pkgconfig_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
list(JOIN DEPENDENCIES_LDFLAGS " " private_libraries)
configure_file(cmake/dendrix.pc.in dendrix.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/dendrix.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
