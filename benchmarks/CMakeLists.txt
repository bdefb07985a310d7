# interfaces.py compares each interface with this.
add_executable(core_benchmark core.cpp)
target_link_libraries(core_benchmark PRIVATE herdmask::core)

if(HERDMASK_TUNED_KERNELS)
  find_package(dnnl REQUIRED)
  add_executable(encoder_benchmark encoder.cpp)
  target_link_libraries(encoder_benchmark PRIVATE herdmask::core DNNL::dnnl)
endif()
