find_package(prometheus-cpp REQUIRED)
find_package(simdutf REQUIRED)
pkg_check_modules(libcurl REQUIRED IMPORTED_TARGET libcurl)

herdmask_library(http
  SOURCES
    base64.cpp
    client.cpp
    json_view.cpp
    message.cpp
    metrics.cpp
    password.cpp
    router.cpp
    server.cpp
    url.cpp
    work_queue.cpp
  USES herdmask::formats)
target_link_libraries(herdmask_http PRIVATE PkgConfig::libcurl prometheus-cpp::core simdutf::simdutf)
