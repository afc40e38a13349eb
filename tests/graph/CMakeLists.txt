probpath_test(graph graph_test.cpp)
