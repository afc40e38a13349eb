# Runs the PTX in nvcc's objects on the CPU, under a stand-in for the CUDA runtime. See docs/gpu.md.
if(NOT PROBPATH_PTX_ARCHITECTURE)
  return()
endif()

# Objects come before any library on a link line, so the real runtime is not linked. If the linker reports CUDA's
# functions as defined twice, the code makes a call that runtime/api_*.cpp lacks.
add_library(probpath_ptx_runtime OBJECT
  runtime/address_space.cpp runtime/api_cards.cpp runtime/api_memory.cpp runtime/api_streams.cpp runtime/kernels.cpp
  runtime/launch.cpp runtime/machine.cpp)
target_include_directories(probpath_ptx_runtime PUBLIC .. ${PROJECT_SOURCE_DIR}/cuda)
target_include_directories(probpath_ptx_runtime SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(probpath_ptx_runtime PRIVATE PROBPATH_PTX_ARCHITECTURE=${PROBPATH_PTX_ARCHITECTURE})
target_link_libraries(probpath_ptx_runtime PUBLIC probpath_internal)
target_sources(probpath_ptx_runtime INTERFACE $<TARGET_OBJECTS:probpath_ptx_runtime>)

# A step is a loop over 32 lanes, which is several times as fast in wide vectors.
include(CheckCXXSourceRuns)
check_cxx_source_runs([[int main() { return !__builtin_cpu_supports("x86-64-v3"); }]] PROBPATH_HOST_HAS_AVX2)
set(lane_options -O3 $<$<BOOL:${PROBPATH_HOST_HAS_AVX2}>:-march=x86-64-v3>)
set_source_files_properties(runtime/launch.cpp PROPERTIES COMPILE_OPTIONS "${lane_options}")

# probpath_translate(NAME TARGET) makes the library NAME, of the runtime and the kernels in the objects of TARGET.
file(GLOB translator CONFIGURE_DEPENDS translator/*.py)
function(probpath_translate name target)
  set(objects "$<FILTER:$<TARGET_OBJECTS:${target}>,INCLUDE,[.]cu[.]o$>")
  add_custom_command(OUTPUT ${name}.cpp
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/translator/translate.py ${name}.cpp "${objects}"
    DEPENDS ${target} "${objects}" ${translator}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${name} OBJECT ${name}.cpp)
  target_compile_options(${name} PRIVATE ${lane_options} -g0)
  target_link_libraries(${name} PUBLIC probpath_ptx_runtime)
  target_sources(${name} INTERFACE $<TARGET_OBJECTS:${name}>)
endfunction()

probpath_translate(probpath_ptx_kernels probpath_gpu)

add_executable(probpath-ptx print_counts.cpp $<TARGET_OBJECTS:probpath_cli>)
add_dependencies(probpath-ptx probpath_cli)
target_link_libraries(probpath-ptx PRIVATE probpath_ptx_kernels $<TARGET_PROPERTY:probpath_cli,LINK_LIBRARIES>)

# Kernels that test the fixture itself.
add_library(probpath_probes OBJECT probes.cu)
set_target_properties(probpath_probes PROPERTIES CUDA_ARCHITECTURES ${PROBPATH_PTX_ARCHITECTURE}-virtual)
target_compile_options(probpath_probes PRIVATE -lineinfo --no-compress)
probpath_translate(probpath_ptx_probes probpath_probes)

probpath_command_test(ptx card_test.cpp command_test.cpp fixture_test.cpp resident_test.cpp steps_test.cpp
  DISCOVER TEST_PREFIX Ptx. TEST_FILTER -*/emulator)
add_dependencies(ptx_test probpath-ptx)
target_compile_definitions(ptx_test PRIVATE PROBPATH_PYTHON="${Python3_EXECUTABLE}")
target_link_libraries(ptx_test PRIVATE probpath_parity probpath_probes probpath_ptx_kernels probpath_ptx_probes)
