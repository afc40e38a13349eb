probpath_test(pattern pattern_test.cpp)
