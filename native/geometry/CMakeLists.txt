herdmask_library(geometry
  SOURCES
    mask.cpp
    prompt.cpp
  USES herdmask::common opencv_core opencv_imgproc)
