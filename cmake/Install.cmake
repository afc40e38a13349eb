# Installs the library, its headers, the command, and a CMake package that may be moved with them.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/probpath)
set(carried_dir ${CMAKE_INSTALL_LIBDIR}/probpath) # Only the archive fills it.

install(TARGETS probpath EXPORT probpath_targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/probpath TYPE INCLUDE)
install(FILES LICENSE NOTICE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/probpath)
install(DIRECTORY licenses DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/probpath)
if(PROBPATH_CLI)
  install(TARGETS probpath_cli RUNTIME_DEPENDENCY_SET probpath_shared_libraries)
endif()

# A user of the static library links what it calls, but needs neither header-only libraries nor fetched ones.
set(link_calls "")
macro(probpath_ask_users_for name target file_stem)
  if(NOT "${name}" IN_LIST missing_libraries)
    string(APPEND link_calls "_probpath_link(${name} ${target} ${file_stem} ${ARGN})\n")
  endif()
endmacro()
probpath_ask_users_for(fmt fmt::fmt fmt ${fmt_VERSION})
probpath_ask_users_for(hwy hwy::hwy hwy ${hwy_VERSION})
probpath_ask_users_for(TBB TBB::tbb tbb "${TBB_VERSION} NO_MODULE")
probpath_ask_users_for(utf8proc utf8proc::utf8proc utf8proc)
probpath_ask_users_for(ZLIB ZLIB::ZLIB z)
set(system_libraries ${CMAKE_DL_LIBS})
if(PROBPATH_HAS_CUDA)
  probpath_ask_users_for(CUDAToolkit CUDA::cudart_static cudart_static
    ${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR})
  list(APPEND system_libraries rt)
endif()

configure_package_config_file(cmake/probpathConfig.cmake.in package/probpathConfig.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS carried_dir)
# A program written for one release keeps working with later ones.
write_basic_package_version_file(package/probpathConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT probpath_targets NAMESPACE probpath:: FILE probpathTargets.cmake DESTINATION ${package_dir})
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})
