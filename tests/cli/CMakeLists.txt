probpath_command_test(cli commands_test.cpp jobs_test.cpp gradient_test.cpp names_test.cpp output_test.cpp resume_test.cpp split_test.cpp)
