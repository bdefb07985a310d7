herdmask_test(formats
  SOURCES
    codecs_test.cpp
  USES herdmask::formats)
