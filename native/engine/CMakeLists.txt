herdmask_library(engine
  SOURCES
    animal_memory.cpp
    encoding.cpp
    model.cpp
    outline.cpp
    segmenter.cpp
    shared_cache.cpp
  USES herdmask::media)
target_link_libraries(herdmask_engine PRIVATE herdmask::nets)
