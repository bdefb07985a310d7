herdmask_library(media
  SOURCES
    image.cpp
    image_header.cpp
  USES herdmask::geometry opencv_imgcodecs)
