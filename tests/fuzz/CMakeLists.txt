# Only clang links it: see tests/sanitize. It names single files so as not to build the networks.
find_package(pugixml REQUIRED)

add_executable(fuzz EXCLUDE_FROM_ALL
  fuzz.cpp
  ${PROJECT_SOURCE_DIR}/backend/http/json_view.cpp
  ${PROJECT_SOURCE_DIR}/backend/label_studio/config.cpp
  ${PROJECT_SOURCE_DIR}/native/nets/weights.cpp)
target_include_directories(fuzz PRIVATE ../native ${PROJECT_SOURCE_DIR}/backend)
target_link_libraries(fuzz PRIVATE herdmask::formats pugixml::pugixml torch)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
