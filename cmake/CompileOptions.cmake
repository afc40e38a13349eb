set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

# What the library, the command, the tests and the benchmarks all compile with, and users of the library do not.
add_library(probpath_internal INTERFACE)
target_include_directories(probpath_internal INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(probpath_internal INTERFACE
  Threads::Threads ZLIB::ZLIB fmt::fmt TBB::tbb hwy::hwy Eigen3::Eigen nlohmann_json::nlohmann_json
  FastFloat::fast_float utf8proc::utf8proc xxHash::xxhash)

# A folder is compiled as one file, which takes far less time. So names in unnamed namespaces must differ within it.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
# GCC takes the sources of such a file for headers, and warns of their unnamed namespaces.
set(unity_options $<$<AND:$<CXX_COMPILER_ID:GNU>,$<BOOL:${CMAKE_UNITY_BUILD}>>:-Wno-subobject-linkage>)

# Fused multiply-adds would make a trained model depend on the processor.
set(host_options -Wall -Wextra -Wshadow -Wno-missing-field-initializers ${unity_options}
  -ffp-contract=off -fno-semantic-interposition)
if(PROBPATH_WERROR)
  list(APPEND host_options -Werror)
endif()
if(PROBPATH_SANITIZE)
  list(APPEND host_options -fsanitize=${PROBPATH_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(probpath_internal INTERFACE -fsanitize=${PROBPATH_SANITIZE})
endif()
target_compile_options(probpath_internal INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${host_options}>")

# probpath_sources(TARGET FOLDER [EXCLUDE REGEX]) adds all the C++ files in and below a folder.
function(probpath_sources target folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" EXCLUDE "")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cpp)
  if(arg_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX "^${arg_EXCLUDE}")
  endif()
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source ${sources})
    get_filename_component(group ${target}/${source} DIRECTORY)
    string(MAKE_C_IDENTIFIER ${group} group)
    set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
