probpath_test(explain commands_test.cpp prediction_test.cpp query_test.cpp)
target_link_libraries(explain_test PRIVATE probpath_oracle)
add_dependencies(explain_test probpath_cli)
target_compile_definitions(explain_test PRIVATE PROBPATH_BIN_DIR="$<TARGET_FILE_DIR:probpath_cli>")
