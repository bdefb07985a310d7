herdmask_library(inference
  SOURCES
    inference.cpp
    picture.cpp
  USES herdmask::http herdmask::jobs)
