add_library(probpath_bench STATIC)
probpath_sources(probpath_bench . EXCLUDE bindings/)
target_include_directories(probpath_bench PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(probpath_bench PUBLIC probpath probpath_internal)

add_executable(library_time EXCLUDE_FROM_ALL bindings/library_time.cpp)
target_link_libraries(library_time PRIVATE probpath probpath_internal)
