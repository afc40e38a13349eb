find_library(LIBLINEAR_LIBRARY linear REQUIRED)

probpath_test(classify classifier_test.cpp commands_test.cpp parts_test.cpp regression_test.cpp)
target_sources(classify_test PRIVATE discovery_test.cpp experiments_test.cpp)
target_link_libraries(classify_test PRIVATE ${LIBLINEAR_LIBRARY})
add_dependencies(classify_test probpath_cli)
target_compile_definitions(classify_test PRIVATE PROBPATH_BIN_DIR="$<TARGET_FILE_DIR:probpath_cli>")
target_sources(classify_test PRIVATE choice_loss_test.cpp ranking_commands_test.cpp ranking_test.cpp)
