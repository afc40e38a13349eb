# A library of its own, so that it is optimised.
add_library(probpath_emulator STATIC emulator.cpp)
target_include_directories(probpath_emulator PUBLIC ${PROJECT_SOURCE_DIR}/cuda)
target_link_libraries(probpath_emulator PUBLIC probpath_testing)

# tests/ptx runs these too, with the PTX fixture as their GPU.
add_library(probpath_parity OBJECT gpu_differentiator_test.cpp kernels_test.cpp parity_test.cpp
  ${PROJECT_SOURCE_DIR}/src/cli/commands/selftest_checks.cpp)
target_compile_options(probpath_parity PRIVATE -O0)
target_link_libraries(probpath_parity PUBLIC probpath_emulator probpath_oracle)

# Where the fixture runs them, the emulator adds nothing without a sanitizer.
set(filter "*")
if(PROBPATH_PTX_ARCHITECTURE AND NOT PROBPATH_SANITIZE)
  set(filter "-*/emulator")
endif()
probpath_test(cuda driver_test.cpp DISCOVER TEST_FILTER ${filter})
target_link_libraries(cuda_test PRIVATE probpath_parity)
