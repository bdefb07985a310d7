pkg_check_modules(turbojpeg REQUIRED IMPORTED_TARGET libturbojpeg)

herdmask_test(image
  SOURCES
    image_test.cpp
  USES herdmask::media PkgConfig::turbojpeg)
