pkg_check_modules(png REQUIRED IMPORTED_TARGET libpng)
pkg_check_modules(ffmpeg REQUIRED IMPORTED_TARGET libavformat libavcodec libavutil libswscale)

herdmask_library(media
  SOURCES
    bit_depth.cpp
    ffmpeg.cpp
    frame_source.cpp
    id_png.cpp
    image.cpp
    image_check.cpp
    image_folder.cpp
    image_header.cpp
    overlay.cpp
    read_ahead.cpp
    video_colour.cpp
    video_file.cpp
    video_index.cpp
    video_names.cpp
    video_stream.cpp
    video_writer.cpp
  USES herdmask::geometry opencv_imgcodecs)
target_link_libraries(herdmask_media PRIVATE PkgConfig::ffmpeg)
target_link_libraries(herdmask_media PRIVATE PkgConfig::png)
