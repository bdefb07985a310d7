herdmask_test(geometry
  SOURCES
    geometry_test.cpp
    keyframes_test.cpp
    stroke_test.cpp
  USES herdmask::geometry)
