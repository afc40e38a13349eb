probpath_sources(probpath . EXCLUDE cli/)

# Highway includes each of these once for every instruction set.
set(vector_code cpu/kernels/kernels.cpp cpu/kernels/dense_kernels.cpp solver/dense_kernels.cpp)
set_source_files_properties(${vector_code} TARGET_DIRECTORY probpath PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(PROBPATH_NATIVE)
  # Not -march=native on the kernels themselves, which would crash the program on an older processor.
  try_run(status compiled ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/cmake/native_target.cpp
    COMPILE_DEFINITIONS -march=native -I${CMAKE_CURRENT_SOURCE_DIR} LINK_LIBRARIES hwy::hwy RUN_OUTPUT_VARIABLE target)
  if(compiled AND status EQUAL 0)
    set_source_files_properties(${vector_code} TARGET_DIRECTORY probpath
      PROPERTIES COMPILE_DEFINITIONS PROBPATH_NATIVE_TARGET=${target})
  endif()
endif()
if(PROBPATH_SANITIZE MATCHES "address")
  # These checks force every vector into memory and take minutes to compile. A bad address is caught without them.
  set_source_files_properties(${vector_code} TARGET_DIRECTORY probpath PROPERTIES COMPILE_OPTIONS
    "-fno-sanitize-address-use-after-scope;-fno-sanitize=null,alignment,pointer-overflow,object-size")
endif()

set_source_files_properties(support/version.cpp TARGET_DIRECTORY probpath
  PROPERTIES COMPILE_DEFINITIONS PROBPATH_VERSION="${PROJECT_VERSION}")

# The library holds the text of the program that it runs for Parquet files.
file(READ io/rows/parquet_worker.py parquet_worker)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS io/rows/parquet_worker.py)
configure_file(io/rows/parquet_settings.hpp.in parquet_settings.hpp @ONLY)
set_source_files_properties(io/rows/parquet.cpp TARGET_DIRECTORY probpath
  PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

if(PROBPATH_CLI)
  add_subdirectory(cli)
endif()
