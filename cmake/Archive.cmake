# The archive that CPack makes: all that is installed, and the libraries that the command and libprobpath.a link.

# The C and C++ runtimes must be the machine's own, which a GPU driver is loaded with.
install(RUNTIME_DEPENDENCY_SET probpath_shared_libraries
  PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so"
  LIBRARY DESTINATION ${carried_dir} COMPONENT carried EXCLUDE_FROM_ALL)
if(PROBPATH_HAS_CUDA)
  install(FILES $<TARGET_FILE:CUDA::cudart_static> DESTINATION ${carried_dir} COMPONENT carried EXCLUDE_FROM_ALL)
endif()

if(PROBPATH_NATIVE)
  install(CODE "message(FATAL_ERROR \"An archive is for other machines: build with -DPROBPATH_NATIVE=OFF.\")"
    COMPONENT carried EXCLUDE_FROM_ALL)
endif()

# One search path serves the built and the installed command. To rewrite it on installing, CMake would pad it with
# empty entries, which make the built command load libraries from the current folder.
cmake_path(ABSOLUTE_PATH carried_dir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE full_carried_dir)
file(RELATIVE_PATH from_command_to_carried ${CMAKE_INSTALL_FULL_BINDIR} ${full_carried_dir})
set_property(TARGET probpath_cli APPEND PROPERTY INSTALL_RPATH $ORIGIN/${from_command_to_carried} ${CMAKE_BUILD_RPATH})
set_target_properties(probpath_cli PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME probpath-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} probpath ALL / ${PROJECT_BINARY_DIR} probpath carried /)
set(CPACK_STRIP_FILES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build[^/]*|[.]git)(/|$)")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
