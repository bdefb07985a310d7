herdmask_test(formats
  SOURCES
    codecs_test.cpp
    read_test.cpp
    write_test.cpp
  USES herdmask::formats herdmask::measure)
