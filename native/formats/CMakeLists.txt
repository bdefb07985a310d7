find_package(simdutf REQUIRED)

herdmask_library(formats
  SOURCES
    brush_rle.cpp
    coco_rle.cpp
    cvat_rle.cpp
    json.cpp
    plot.cpp
    text.cpp
  USES herdmask::geometry herdmask::media nlohmann_json::nlohmann_json)
target_link_libraries(herdmask_formats PRIVATE simdutf::simdutf)
