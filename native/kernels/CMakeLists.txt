find_package(Torch REQUIRED)
find_package(OpenMP REQUIRED)

# Without the tuned kernels, this layer and the two above it need LibTorch alone.
option(HERDMASK_TUNED_KERNELS "Build the oneDNN and Highway kernels for processors" ON)

herdmask_library(kernels
  SOURCES
    attention.cpp
    chain.cpp
    convolution.cpp
    patches.cpp
    runtime.cpp
  USES herdmask::common torch OpenMP::OpenMP_CXX)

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
