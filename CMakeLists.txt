cmake_minimum_required(VERSION 3.28)
project(herdmask VERSION 0.2.0 LANGUAGES CXX)

option(HERDMASK_TESTS "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Options are structs with defaults, filled in by designated initialisers that leave fields out.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)
add_link_options(-Wl,--as-needed)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE} base_dir=${PROJECT_SOURCE_DIR} hash_dir=false
      sloppiness=pch_defines,time_macros,include_file_mtime,include_file_ctime)
endif()

find_package(OpenCV 4 REQUIRED COMPONENTS core imgproc imgcodecs video)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# herdmask_library(NAME SOURCES ... USES ...): one layer. Headers are included from the top of
# native/ or backend/, as in "geometry/mask.h".
function(herdmask_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(herdmask_${name} STATIC ${arg_SOURCES})
  add_library(herdmask::${name} ALIAS herdmask_${name})
  target_include_directories(herdmask_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
  target_link_libraries(herdmask_${name} PUBLIC ${arg_USES})
endfunction()

add_subdirectory(native)
add_subdirectory(backend)
add_subdirectory(bindings)
if(HERDMASK_TESTS)
  add_subdirectory(tests/native)
endif()
