herdmask_library(geometry
  SOURCES
    depth.cpp
    id_map.cpp
    keyframes.cpp
    mask.cpp
    occlusion.cpp
    outline_links.cpp
    outline_simplify.cpp
    outline_trace.cpp
    polygon.cpp
    prompt.cpp
    runs.cpp
    stroke.cpp
  USES herdmask::common opencv_core opencv_geometry opencv_imgproc)
