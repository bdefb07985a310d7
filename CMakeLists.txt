cmake_minimum_required(VERSION 4.4)
include(cmake/environment.cmake)
project(herdmask VERSION 0.3.0 LANGUAGES CXX)

option(HERDMASK_TESTS "Build the tests" ON)
set(HERDMASK_SANITIZE "" CACHE STRING "A value for -fsanitize; tests/sanitize sets it")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Options are structs with defaults, filled in by designated initialisers that leave fields out.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)
add_compile_options(-fPIC) # For programs too, or they could not share precompiled headers.
add_link_options(-Wl,--as-needed)
if(HERDMASK_SANITIZE)
  # GCC's flow warnings misfire on instrumented code.
  add_compile_options(-fsanitize=${HERDMASK_SANITIZE} -fno-sanitize-recover=all -O1 -g1 -w -UNDEBUG)
  add_link_options(-fsanitize=${HERDMASK_SANITIZE})
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE} base_dir=${PROJECT_SOURCE_DIR} hash_dir=false
      depend_mode=true sloppiness=pch_defines,time_macros,include_file_mtime,include_file_ctime)
endif()

find_package(OpenCV 5 REQUIRED COMPONENTS core geometry imgproc imgcodecs video)
find_package(nlohmann_json REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Torch REQUIRED)
find_package(OpenMP REQUIRED)
include(cmake/precompiled.cmake)

# herdmask_library(NAME [TENSORS] SOURCES ... USES ...): one layer. Headers are included from the
# top of native/ or backend/, as in "geometry/mask.h".
function(herdmask_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg TENSORS "" "SOURCES;USES")
  add_library(herdmask_${name} STATIC ${arg_SOURCES})
  add_library(herdmask::${name} ALIAS herdmask_${name})
  target_include_directories(herdmask_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
  target_link_libraries(herdmask_${name} PUBLIC ${arg_USES})
  herdmask_precompile(herdmask_${name} ${ARGN})
endfunction()

add_subdirectory(native)
add_subdirectory(backend)
add_subdirectory(bindings)
if(HERDMASK_TESTS)
  add_subdirectory(tests/native)
  add_subdirectory(tests/fuzz)
  add_subdirectory(benchmarks)
  # Built here so that it is linted. The tests build it as a user would.
  add_executable(outline EXCLUDE_FROM_ALL examples/outline/outline.cpp)
  target_link_libraries(outline PRIVATE herdmask::core)
endif()
if(SKBUILD)
  include(cmake/install.cmake)
endif()
