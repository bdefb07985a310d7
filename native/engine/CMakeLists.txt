herdmask_library(engine
  SOURCES
    animal_memory.cpp
    between.cpp
    encoding.cpp
    flow.cpp
    key_frame.cpp
    model.cpp
    openings.cpp
    outline.cpp
    propagator.cpp
    proposer.cpp
    refiner_training.cpp
    replay.cpp
    scene.cpp
    segmenter.cpp
    shape.cpp
    sighting.cpp
    shared_cache.cpp
    track.cpp
    tracking_state.cpp
    turns.cpp
    ua_mhff_outliner.cpp
    ua_mhff_training.cpp
    view.cpp
  USES herdmask::learn herdmask::media)
target_link_libraries(herdmask_engine PRIVATE herdmask::nets opencv_video)

# The refiner's weights are compiled in, so that they are wherever the library is.
set(refiner_file ${PROJECT_SOURCE_DIR}/models/refiner.safetensors)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${refiner_file})
file(READ ${refiner_file} refiner_bytes HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" refiner_bytes "${refiner_bytes}")
configure_file(shipped_refiner.cpp.in shipped_refiner.cpp @ONLY)
target_sources(herdmask_engine PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/shipped_refiner.cpp)
