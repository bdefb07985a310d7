herdmask_test(kernels TENSORS
  SOURCES
    kernels_test.cpp
  USES herdmask::kernels)
