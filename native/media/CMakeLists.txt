pkg_check_modules(ffmpeg REQUIRED IMPORTED_TARGET libavformat libavcodec libavutil libswscale)

herdmask_library(media
  SOURCES
    ffmpeg.cpp
    frame_source.cpp
    image.cpp
    image_folder.cpp
    image_header.cpp
    overlay.cpp
    read_ahead.cpp
    video_colour.cpp
    video_file.cpp
    video_index.cpp
    video_stream.cpp
    video_writer.cpp
  USES herdmask::geometry opencv_imgcodecs)
target_link_libraries(herdmask_media PRIVATE PkgConfig::ffmpeg)
