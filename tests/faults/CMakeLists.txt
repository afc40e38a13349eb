add_library(shaky_disk MODULE shaky_disk.cpp)
target_link_libraries(shaky_disk PRIVATE ${CMAKE_DL_LIBS})

probpath_command_test(faults damage_test.cpp interrupted_writes_test.cpp limits_test.cpp many_threads_test.cpp)
add_dependencies(faults_test shaky_disk)
target_compile_definitions(faults_test PRIVATE PROBPATH_SHAKY_DISK="$<TARGET_FILE:shaky_disk>")
