find_package(pugixml REQUIRED)
find_package(simdutf REQUIRED)
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(icu REQUIRED IMPORTED_TARGET icu-uc)

herdmask_library(formats
  SOURCES
    annotations.cpp
    archive.cpp
    brush_rle.cpp
    coco_read.cpp
    coco_rle.cpp
    coco_write.cpp
    cvat_points.cpp
    cvat_rle.cpp
    cvat_xml_read.cpp
    cvat_xml_write.cpp
    json.cpp
    label_studio_read.cpp
    label_studio_regions.cpp
    label_studio_write.cpp
    labelme.cpp
    labelme_edit.cpp
    names.cpp
    output.cpp
    plot.cpp
    png_masks.cpp
    read.cpp
    seeds.cpp
    shapes.cpp
    spool.cpp
    tables.cpp
    text.cpp
    write.cpp
    yolo.cpp
    yolo_classes.cpp
  USES herdmask::geometry herdmask::media nlohmann_json::nlohmann_json)
target_link_libraries(herdmask_formats PRIVATE PkgConfig::icu PkgConfig::zip pugixml::pugixml simdutf::simdutf)
