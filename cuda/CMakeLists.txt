# The driver is plain C++ and is always built, because the tests run it on an emulated device.
add_library(probpath_gpu OBJECT gpu.cpp)
probpath_sources(probpath_gpu driver)
target_include_directories(probpath_gpu PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(probpath_gpu PRIVATE probpath_internal)
target_sources(probpath PRIVATE $<TARGET_OBJECTS:probpath_gpu>)

if(PROBPATH_HAS_CUDA)
  probpath_sources(probpath_gpu card)
  target_sources(probpath_gpu PRIVATE cuda_device.cpp launch.cu primitives.cu)
  # Uncompressed, the PTX in these very objects can be read and run by tests/ptx.
  target_compile_options(probpath_gpu PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;--no-compress;$<$<BOOL:${PROBPATH_WERROR}>:--Werror=all-warnings>>")
  target_link_libraries(probpath_gpu PRIVATE CUDA::cudart_static)
  target_link_libraries(probpath PRIVATE $<BUILD_INTERFACE:CUDA::cudart_static>)
else()
  target_sources(probpath_gpu PRIVATE no_toolkit.cpp)
endif()
