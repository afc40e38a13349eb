add_executable(probpath_cli
  arguments.cpp console.cpp flags.cpp help.cpp main.cpp pair_source.cpp path_command.cpp resume.cpp shared_flags.cpp)
set_target_properties(probpath_cli PROPERTIES OUTPUT_NAME probpath)
target_link_libraries(probpath_cli PRIVATE probpath probpath_internal CLI11::CLI11)
# CLI11 runs for microseconds, and optimising it takes longer than any other file.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)

# Each command registers itself; see command.hpp.
target_sources(probpath_cli PRIVATE query.cpp features.cpp gradient.cpp pack.cpp info.cpp split.cpp)
target_sources(probpath_cli PRIVATE explain.cpp)
target_sources(probpath_cli PRIVATE bench.cpp)
target_link_libraries(probpath_cli PRIVATE probpath_bench)
target_sources(probpath_cli PRIVATE train.cpp patterns.cpp model_features.cpp
  predict.cpp evaluate.cpp demo.cpp model_flags.cpp)
target_sources(probpath_cli PRIVATE score_tables.cpp)
target_sources(probpath_cli PRIVATE learn.cpp export.cpp graph_output.cpp)
target_sources(probpath_cli PRIVATE selftest.cpp selftest_checks.cpp)
set_source_files_properties(selftest.cpp selftest_checks.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/cuda)
target_sources(probpath_cli PRIVATE relational.cpp relational_flags.cpp)
