# Without the tuned kernels, this layer and the two above it need only LibTorch and OpenCV.
option(HERDMASK_TUNED_KERNELS "Build the oneDNN and Highway kernels for processors" ON)

herdmask_library(kernels TENSORS
  SOURCES
    attention.cpp
    chain.cpp
    convolution.cpp
    patches.cpp
    runtime.cpp
  USES herdmask::common opencv_core torch OpenMP::OpenMP_CXX)
# No symbol is taken from libtorch itself, but its CUDA build is what loads the GPU's operators.
target_link_options(herdmask_kernels INTERFACE
  "LINKER:--push-state,--no-as-needed,${TORCH_LIBRARY},--pop-state")

if(HERDMASK_TUNED_KERNELS)
  find_package(dnnl REQUIRED)
  find_package(hwy REQUIRED)
  target_sources(herdmask_kernels PRIVATE
    tuned/attention.cpp
    tuned/attention_head.cpp
    tuned/byte_weights.cpp
    tuned/chain.cpp
    tuned/convolution.cpp
    tuned/processor.cpp
    tuned/product.cpp
    tuned/rows.cpp)
  target_link_libraries(herdmask_kernels PRIVATE DNNL::dnnl hwy::hwy)
endif()
target_compile_definitions(herdmask_kernels PRIVATE
  HERDMASK_TUNED_KERNELS=$<BOOL:${HERDMASK_TUNED_KERNELS}>)
