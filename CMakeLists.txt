cmake_minimum_required(VERSION 3.22)
project(probpath VERSION 0.1.0 DESCRIPTION "Path probabilities in uncertain graphs" LANGUAGES CXX)

option(PROBPATH_CUDA "Build the CUDA backend if nvcc is found" ON)
option(PROBPATH_NATIVE "Compile only for this machine's processor and GPU, which takes less time" OFF)
option(PROBPATH_CLI "Build the command" ${PROJECT_IS_TOP_LEVEL})
option(PROBPATH_INSTALL "Install the library, its headers and its CMake package" ${PROJECT_IS_TOP_LEVEL})
option(PROBPATH_PYTHON "Build the Python extension; pip turns this on" OFF)
option(PROBPATH_TESTS "Build the tests" OFF)
option(PROBPATH_WERROR "Treat warnings as errors" OFF)
set(PROBPATH_SANITIZE "" CACHE STRING "Sanitizers for the host code, such as address,undefined or thread")
set(PROBPATH_FETCH ON CACHE STRING "Fetch the libraries that are missing (ON), none (OFF) or all (ALWAYS)")
set(PROBPATH_DOWNLOADS ${PROJECT_BINARY_DIR}/downloads CACHE PATH
  "Folder for the archives of fetched libraries; those already there are not downloaded")
set(PROBPATH_PARQUET_PYTHON "" CACHE FILEPATH "A Python with pyarrow, for Parquet files; by default python3")

# The tests run the command, and the Python package installs it.
if(PROBPATH_TESTS OR PROBPATH_PYTHON)
  set(PROBPATH_CLI ON)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# The option stays in the cache, so a later build in this folder must not take it on unawares.
if(PROBPATH_NATIVE)
  message(NOTICE "Building for this machine alone: on another, probpath may be much slower or find no GPU. "
    "To build for all, configure with -DPROBPATH_NATIVE=OFF.")
endif()

# By path, because a parent project may have modules of the same names.
include(cmake/Dependencies.cmake)
include(cmake/CompileOptions.cmake)
include(cmake/Cuda.cmake)

add_library(probpath STATIC)
add_library(probpath::probpath ALIAS probpath)
target_compile_features(probpath PUBLIC cxx_std_20)
target_include_directories(probpath PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(probpath PRIVATE $<BUILD_INTERFACE:probpath_internal>)
target_sources(probpath PRIVATE ${fetched_objects})

add_subdirectory(src)
add_subdirectory(cuda)
if(PROBPATH_CLI)
  add_subdirectory(bench)
endif()

if(PROBPATH_PYTHON)
  add_subdirectory(python)
endif()

if(PROBPATH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

# A wheel holds only what python/ installs.
if(PROBPATH_INSTALL AND NOT SKBUILD)
  include(cmake/Install.cmake)
  if(PROJECT_IS_TOP_LEVEL AND PROBPATH_CLI)
    include(cmake/Archive.cmake)
  endif()
endif()
