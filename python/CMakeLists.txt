find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS)
probpath_sources(_core native)
target_link_libraries(_core PRIVATE probpath probpath_internal)
# The CUDA runtime is linked in, and must not meet that of another module, such as PyTorch.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

# The libraries are found where the build found them. scripts/wheel copies them into a wheel for other machines.
set_target_properties(_core probpath_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _core probpath_cli LIBRARY DESTINATION probpath RUNTIME DESTINATION probpath)
install(FILES _probpath_command.py DESTINATION .)
