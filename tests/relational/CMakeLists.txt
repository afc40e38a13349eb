probpath_test(relational collective_test.cpp commands_test.cpp inference_test.cpp learners_test.cpp)
add_dependencies(relational_test probpath_cli)
target_compile_definitions(relational_test PRIVATE PROBPATH_BIN_DIR="$<TARGET_FILE_DIR:probpath_cli>")
