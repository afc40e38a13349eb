probpath_test(cli commands_test.cpp gradient_test.cpp resume_test.cpp split_test.cpp)
add_dependencies(cli_test probpath_cli)
target_compile_definitions(cli_test PRIVATE PROBPATH_BIN_DIR="$<TARGET_FILE_DIR:probpath_cli>")
