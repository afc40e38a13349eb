add_executable(probpath_cli)
probpath_sources(probpath_cli .)
set_target_properties(probpath_cli PROPERTIES OUTPUT_NAME probpath)
target_link_libraries(probpath_cli PRIVATE probpath probpath_internal CLI11::CLI11 probpath_bench)
target_include_directories(probpath_cli PRIVATE ${PROJECT_SOURCE_DIR}/cuda)
# The library does all the work, so optimising the command would only slow the build.
target_compile_options(probpath_cli PRIVATE -O0)
