cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

# A real project keeps one of these three ways.
set(VIA find_package CACHE STRING "How to get probpath: find_package, add_subdirectory or FetchContent")
set(PROBPATH_CHECKOUT ${PROJECT_SOURCE_DIR}/../.. CACHE PATH "probpath's sources, for the last two")

if(VIA STREQUAL "add_subdirectory")
  add_subdirectory(${PROBPATH_CHECKOUT} probpath)
elseif(VIA STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(probpath SOURCE_DIR ${PROBPATH_CHECKOUT}) # Or GIT_REPOSITORY and GIT_TAG.
  FetchContent_MakeAvailable(probpath)
else()
  find_package(probpath 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE probpath::probpath)
