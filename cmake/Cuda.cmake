# Enables CUDA if it is wanted and nvcc is found, and says so in PROBPATH_HAS_CUDA.
set(PROBPATH_HAS_CUDA OFF)
if(NOT PROBPATH_CUDA)
  return()
endif()

if(PROBPATH_NATIVE)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    RESULT_VARIABLE no_gpu OUTPUT_VARIABLE own_gpus ERROR_QUIET)
  if(no_gpu)
    message(STATUS "nvidia-smi lists no GPU: building for the CPU only")
    return()
  endif()
endif()

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "nvcc was not found: building for the CPU only")
  return()
endif()

# Asked before the language is enabled, which an old nvcc would fail on the architectures below.
execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_banner)
if(NOT nvcc_banner MATCHES "release ([0-9]+)" OR CMAKE_MATCH_1 LESS 12)
  message(STATUS "${CMAKE_CUDA_COMPILER} is not nvcc 12 or later, which C++20 needs: building for the CPU only")
  return()
endif()

# Sets RESULT to machine code for those of the further arguments, such as 90, that nvcc knows.
function(probpath_machine_code result)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE listed)
  string(REGEX MATCHALL "[0-9]+" known "${listed}")
  list(JOIN ARGN "|" wanted)
  list(FILTER known INCLUDE REGEX "^(${wanted})$")
  list(TRANSFORM known APPEND -real)
  set(${result} "${known}" PARENT_SCOPE)
endfunction()

# Machine code for Turing, Ampere (which Ada runs too), Hopper and, from nvcc 12.8 on, both families of Blackwell. The
# driver compiles Hopper's PTX for any later GPU.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  probpath_machine_code(blackwell 100 120)
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90 ${blackwell} CACHE STRING "GPU architectures to compile for")
endif()

# The cache keeps the full list, for when the option is turned off again.
if(PROBPATH_NATIVE)
  string(REPLACE "." "" own_gpus "${own_gpus}")
  string(REGEX MATCHALL "[0-9]+" own_gpus "${own_gpus}")
  probpath_machine_code(own_code ${own_gpus})
  if(own_code)
    set(CMAKE_CUDA_ARCHITECTURES ${own_code})
  endif()
endif()

enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
# CMake before 3.25.2 does not know nvcc's flag for it.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(PROBPATH_HAS_CUDA ON)
