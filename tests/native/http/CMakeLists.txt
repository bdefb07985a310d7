herdmask_test(http
  SOURCES
    json_view_test.cpp
    server_test.cpp
    url_test.cpp
    work_queue_test.cpp
  USES herdmask::http)
