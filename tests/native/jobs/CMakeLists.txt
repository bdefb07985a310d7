herdmask_test(track
  SOURCES
    track_test.cpp
  USES herdmask::tracking)
