pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

herdmask_library(common
  SOURCES
    content_key.cpp
    draft_file.cpp
    environment.cpp
    files.cpp
    interlude.cpp
    memory.cpp
    natural_order.cpp
  USES spdlog::spdlog Threads::Threads)
target_link_libraries(herdmask_common PRIVATE PkgConfig::xxhash)
