cmake_minimum_required(VERSION 3.22)
project(probpath VERSION 0.1.0 DESCRIPTION "Path probabilities in uncertain graphs" LANGUAGES CXX)

option(PROBPATH_CUDA "Build the CUDA backend if nvcc is found" ON)
option(PROBPATH_TESTS "Build the tests" OFF)
option(PROBPATH_WERROR "Treat warnings as errors" OFF)
set(PROBPATH_SANITIZE "" CACHE STRING "Sanitizers for the host code, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(Dependencies)
include(CompileOptions)
include(Cuda)

add_library(probpath STATIC)
add_library(probpath::probpath ALIAS probpath)
target_compile_features(probpath PUBLIC cxx_std_20)
target_include_directories(probpath PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(probpath PRIVATE probpath_internal)

add_subdirectory(src)
add_subdirectory(cuda)
add_subdirectory(bench)

if(PROBPATH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

install(TARGETS probpath ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY include/probpath DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
