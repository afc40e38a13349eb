probpath_test(report report_test.cpp)
add_dependencies(report_test probpath_cli)
target_compile_definitions(report_test PRIVATE PROBPATH_BIN_DIR="$<TARGET_FILE_DIR:probpath_cli>")
