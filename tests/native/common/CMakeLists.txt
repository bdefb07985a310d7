herdmask_test(common
  SOURCES
    files_test.cpp
  USES herdmask::common)
