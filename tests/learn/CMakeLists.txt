probpath_test(learn commands_test.cpp learn_test.cpp)
add_dependencies(learn_test probpath_cli)
target_compile_definitions(learn_test PRIVATE PROBPATH_BIN_DIR="$<TARGET_FILE_DIR:probpath_cli>")
