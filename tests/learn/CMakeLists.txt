probpath_command_test(learn commands_test.cpp learn_test.cpp)
