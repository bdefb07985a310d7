herdmask_test(kernels
  SOURCES
    kernels_test.cpp
  USES herdmask::kernels)
