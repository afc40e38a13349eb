# The pinned release of each of `missing_libraries`, and how it is compiled. The objects are listed in
# `fetched_objects` and become part of libprobpath.a, so its users have nothing more to find or link.
# The libraries' own CMake files are not used: they would set a parent's build type, options and target names.
include(${CMAKE_CURRENT_LIST_DIR}/Download.cmake)

# probpath_fetch(TARGET FILE name URL url SHA256 hash HEADERS folder [SOURCES glob...] [OPTIONS compiler flag...])
function(probpath_fetch target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FILE;URL;SHA256;HEADERS" "SOURCES;OPTIONS")
  probpath_unpack(root ${arg_FILE} ${arg_URL} ${arg_SHA256})
  message(STATUS "Using the fetched ${arg_FILE}")
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE "${root}/${arg_HEADERS}")
  if(NOT arg_SOURCES)
    return()
  endif()

  list(TRANSFORM arg_SOURCES PREPEND "${root}/")
  file(GLOB sources ${arg_SOURCES})
  string(REGEX REPLACE ".*::" "probpath_fetched_" objects ${target})
  add_library(${objects} OBJECT ${sources})
  set_target_properties(${objects} PROPERTIES UNITY_BUILD OFF)
  set_target_properties(${objects} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_STANDARD 20 C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
  target_compile_options(${objects} PRIVATE -w ${arg_OPTIONS})
  target_link_libraries(${objects} PRIVATE ${target})
  set(fetched_objects ${fetched_objects} $<TARGET_OBJECTS:${objects}> PARENT_SCOPE)
endfunction()

if("CLI11" IN_LIST missing_libraries)
  probpath_fetch(CLI11::CLI11 FILE CLI11-2.6.2.tar.gz
    URL https://github.com/CLIUtils/CLI11/archive/v2.6.2.tar.gz
    SHA256 c6ea6b2e5608b3ea8617999bd5f47420c71b2ebdb8dc4767c1034d1da5785711
    HEADERS include)
endif()

if("Eigen3" IN_LIST missing_libraries)
  probpath_fetch(Eigen3::Eigen FILE eigen-3.4.0.tar.bz2
    URL https://gitlab.com/libeigen/eigen/-/archive/3.4.0/eigen-3.4.0.tar.bz2
    SHA256 b4c198460eba6f28d34894e3a5710998818515104d6e74e5cc331ce31e46e626
    HEADERS .)
endif()

if("FastFloat" IN_LIST missing_libraries)
  probpath_fetch(FastFloat::fast_float FILE fast_float-8.1.0.tar.gz
    URL https://github.com/fastfloat/fast_float/archive/v8.1.0.tar.gz
    SHA256 4bfabb5979716995090ce68dce83f88f99629bc17ae280eae79311c5340143e1
    HEADERS include)
endif()

if("fmt" IN_LIST missing_libraries)
  probpath_fetch(fmt::fmt FILE fmt-10.1.1.tar.gz
    URL https://github.com/fmtlib/fmt/archive/10.1.1.tar.gz
    SHA256 78b8c0a72b1c35e4443a7e308df52498252d1cefc2b08c9a97bc9ee6cfe61f8b
    HEADERS include SOURCES src/format.cc src/os.cc)
endif()

if("hwy" IN_LIST missing_libraries)
  probpath_fetch(hwy::hwy FILE highway-1.2.0.tar.gz
    URL https://github.com/google/highway/archive/refs/tags/1.2.0.tar.gz
    SHA256 7e0be78b8318e8bdbf6fa545d2ecb4c90f947df03f7aadc42c1967f019e63343
    HEADERS . SOURCES hwy/abort.cc hwy/aligned_allocator.cc hwy/per_target.cc hwy/print.cc hwy/targets.cc)
endif()

if("nlohmann_json" IN_LIST missing_libraries)
  probpath_fetch(nlohmann_json::nlohmann_json FILE json-3.11.3.tar.gz
    URL https://github.com/nlohmann/json/archive/v3.11.3.tar.gz
    SHA256 0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406
    HEADERS include)
endif()

if("TBB" IN_LIST missing_libraries)
  # The flags of oneTBB's own static build.
  set(tbb_options -D__TBB_BUILD -D__TBB_DYNAMIC_LOAD_ENABLED=0 -D__TBB_SOURCE_DIRECTLY_INCLUDED=1
    -fno-strict-overflow -fno-delete-null-pointer-checks -fwrapv $<$<CXX_COMPILER_ID:GNU>:-flifetime-dse=1>)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
    list(APPEND tbb_options -mrtm -mwaitpkg)
  endif()
  probpath_fetch(TBB::tbb FILE oneTBB-2022.1.0.tar.gz
    URL https://github.com/oneapi-src/oneTBB/archive/refs/tags/v2022.1.0.tar.gz
    SHA256 ed067603ece0dc832d2881ba5c516625ac2522c665d95f767ef6304e34f961b5
    HEADERS include SOURCES src/tbb/*.cpp OPTIONS ${tbb_options})
  target_link_libraries(TBB::tbb INTERFACE ${CMAKE_DL_LIBS})
endif()

if("utf8proc" IN_LIST missing_libraries)
  enable_language(C)
  probpath_fetch(utf8proc::utf8proc FILE utf8proc-2.8.0.tar.gz
    URL https://github.com/JuliaStrings/utf8proc/archive/v2.8.0.tar.gz
    SHA256 a0a60a79fe6f6d54e7d411facbfcc867a6e198608f2cd992490e46f04b1bcecc
    HEADERS . SOURCES utf8proc.c OPTIONS -DUTF8PROC_STATIC)
endif()

if("xxHash" IN_LIST missing_libraries)
  probpath_fetch(xxHash::xxhash FILE xxHash-0.8.3.tar.gz
    URL https://github.com/Cyan4973/xxHash/archive/v0.8.3.tar.gz
    SHA256 aae608dfe8213dfd05d909a57718ef82f30722c392344583d3f39050c7f29a80
    HEADERS .)
endif()

if("ZLIB" IN_LIST missing_libraries)
  enable_language(C)
  probpath_fetch(ZLIB::ZLIB FILE zlib-1.3.1.tar.gz
    URL https://github.com/madler/zlib/releases/download/v1.3.1/zlib-1.3.1.tar.gz
    SHA256 9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23
    HEADERS . SOURCES *.c OPTIONS -DHAVE_UNISTD_H -D_LARGEFILE64_SOURCE=1)
endif()
