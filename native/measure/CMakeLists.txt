herdmask_library(measure
  SOURCES
    clicker.cpp
    iou.cpp
    matches.cpp
    stability.cpp
    track_scores.cpp
  USES herdmask::geometry)
