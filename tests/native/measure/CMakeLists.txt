herdmask_test(measure
  SOURCES
    measure_test.cpp
  USES herdmask::measure)
