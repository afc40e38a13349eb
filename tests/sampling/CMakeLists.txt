probpath_test(sampling sampling_test.cpp)
