pkg_check_modules(turbojpeg REQUIRED IMPORTED_TARGET libturbojpeg)

herdmask_test(image
  SOURCES
    image_test.cpp
  USES herdmask::media PkgConfig::turbojpeg)

find_program(FFMPEG ffmpeg REQUIRED)
herdmask_test(video
  SOURCES
    video_test.cpp
  USES herdmask::media)
target_compile_definitions(video_test PRIVATE FFMPEG="${FFMPEG}")
