probpath_command_test(report report_test.cpp)
