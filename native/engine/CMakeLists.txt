herdmask_library(engine
  SOURCES
    animal_memory.cpp
    between.cpp
    encoding.cpp
    flow.cpp
    key_frame.cpp
    model.cpp
    outline.cpp
    propagator.cpp
    scene.cpp
    segmenter.cpp
    shared_cache.cpp
    shape.cpp
    sighting.cpp
    track.cpp
    tracking_state.cpp
    view.cpp
  USES herdmask::media)
target_link_libraries(herdmask_engine PRIVATE herdmask::nets opencv_video)
