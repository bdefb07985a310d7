herdmask_test(kernels TENSORS
  SOURCES
    kernels_test.cpp
  USES herdmask::kernels)

# tests/python/test_cuda.py preloads this.
add_library(stand_in_gpu MODULE stand_in_gpu.cpp)
target_link_libraries(stand_in_gpu PRIVATE herdmask::kernels)
set_target_properties(stand_in_gpu PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
herdmask_precompile(stand_in_gpu TENSORS)
