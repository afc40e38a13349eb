# A library of its own, so that it is optimised.
add_library(probpath_emulator STATIC emulator.cpp)
target_include_directories(probpath_emulator PUBLIC ${PROJECT_SOURCE_DIR}/cuda)
target_link_libraries(probpath_emulator PUBLIC probpath_testing)

probpath_test(cuda driver_test.cpp parity_test.cpp ${PROJECT_SOURCE_DIR}/src/cli/selftest_checks.cpp)
target_link_libraries(cuda_test PRIVATE probpath_emulator probpath_oracle)
