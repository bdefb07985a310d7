find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

add_library(test_support INTERFACE)
target_include_directories(test_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support INTERFACE GTest::gmock_main ${RAPIDCHECK})

# herdmask_test(NAME SOURCES ... USES ...): the program bin/NAME_test, which tests/run runs.
function(herdmask_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE test_support ${arg_USES})
endfunction()

add_subdirectory(common)
add_subdirectory(geometry)
add_subdirectory(media)
add_subdirectory(formats)
add_subdirectory(measure)
add_subdirectory(kernels)
add_subdirectory(learn)
add_subdirectory(engine)
add_subdirectory(jobs)
add_subdirectory(http)
