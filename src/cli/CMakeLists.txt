add_executable(probpath_cli
  arguments.cpp console.cpp flags.cpp graph_output.cpp help.cpp main.cpp model_flags.cpp pair_source.cpp
  path_command.cpp relational_flags.cpp resume.cpp score_tables.cpp selftest_checks.cpp shared_flags.cpp
  # Each command registers itself; see command.hpp.
  bench.cpp demo.cpp evaluate.cpp explain.cpp export.cpp features.cpp gradient.cpp info.cpp learn.cpp
  model_features.cpp pack.cpp patterns.cpp predict.cpp query.cpp relational.cpp selftest.cpp split.cpp train.cpp)
set_target_properties(probpath_cli PROPERTIES OUTPUT_NAME probpath)
target_link_libraries(probpath_cli PRIVATE probpath probpath_internal CLI11::CLI11 probpath_bench)
# CLI11 runs for microseconds, and optimising it takes longer than any other file.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(selftest.cpp selftest_checks.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/cuda)
