# Driven by test_agreement.py.
add_executable(sam2_probe sam2_probe.cpp)
target_link_libraries(sam2_probe PRIVATE herdmask::jobs herdmask::nets)
herdmask_precompile(sam2_probe TENSORS)

herdmask_test(engine TENSORS
  SOURCES
    networks_test.cpp
    segmenter_test.cpp
    tiny_sam.cpp
    tracking_test.cpp
  USES herdmask::engine herdmask::nets nlohmann_json::nlohmann_json)

# Without the networks, so that it is quick to build under TSan.
herdmask_test(cache
  SOURCES
    cache_test.cpp
    ${PROJECT_SOURCE_DIR}/native/engine/shared_cache.cpp
  USES herdmask::common)
