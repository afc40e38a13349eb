add_library(probpath_parsers OBJECT patterns.cpp stored_files.cpp tables.cpp)
target_link_libraries(probpath_parsers PUBLIC probpath_testing)
set_target_properties(probpath_parsers PROPERTIES UNITY_BUILD OFF)
target_compile_options(probpath_parsers PRIVATE -O0)

probpath_test(fuzz mutation_test.cpp)
target_link_libraries(fuzz_test PRIVATE probpath_parsers)

# Only clang can link this; see scripts/fuzz.
add_executable(fuzzer EXCLUDE_FROM_ALL entry.cpp)
target_link_libraries(fuzzer PRIVATE probpath_parsers)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
