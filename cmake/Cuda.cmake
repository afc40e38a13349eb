# Enables CUDA if it is wanted and nvcc is found, and says so in PROBPATH_HAS_CUDA.
set(PROBPATH_HAS_CUDA OFF)
if(NOT PROBPATH_CUDA)
  return()
endif()

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "nvcc was not found: building for the CPU only")
  return()
endif()

# Machine code for Turing, Ampere (which Ada runs too) and Hopper, and PTX that the driver compiles for later GPUs.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90 CACHE STRING "GPU architectures to compile for")
endif()

# Asked before the language is enabled, which an old nvcc would fail on these architectures.
execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_banner)
if(NOT nvcc_banner MATCHES "release ([0-9]+)" OR CMAKE_MATCH_1 LESS 12)
  message(STATUS "${CMAKE_CUDA_COMPILER} is not nvcc 12 or later, which C++20 needs: building for the CPU only")
  return()
endif()

enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
# CMake before 3.25.2 does not know nvcc's flag for it.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(PROBPATH_HAS_CUDA ON)
