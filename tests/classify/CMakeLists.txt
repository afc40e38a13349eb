find_library(LIBLINEAR_LIBRARY linear REQUIRED)

probpath_test(classify parts_test.cpp regression_test.cpp)
target_link_libraries(classify_test PRIVATE ${LIBLINEAR_LIBRARY})
