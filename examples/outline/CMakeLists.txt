cmake_minimum_required(VERSION 4.4)
project(outline LANGUAGES CXX)

find_package(herdmask 0.3 REQUIRED)

add_executable(outline outline.cpp)
target_link_libraries(outline PRIVATE herdmask::core)
