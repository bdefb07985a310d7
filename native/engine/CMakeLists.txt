herdmask_library(engine TENSORS
  SOURCES
    animal_memory.cpp
    between.cpp
    encoding.cpp
    fcn_training.cpp
    finder.cpp
    finder_learning.cpp
    flow.cpp
    frame_result.cpp
    head_sighting.cpp
    key_frame.cpp
    lesson.cpp
    look_alikes.cpp
    lookout.cpp
    model.cpp
    one_shot.cpp
    openings.cpp
    opinion.cpp
    opinion_outlines.cpp
    outline.cpp
    propagator.cpp
    proposer.cpp
    refiner_training.cpp
    replay.cpp
    sample.cpp
    saved_version.cpp
    scene.cpp
    segmenter.cpp
    shape.cpp
    sighting.cpp
    shared_cache.cpp
    survey.cpp
    track.cpp
    track_learner.cpp
    tracking_state.cpp
    turns.cpp
    ua_mhff_outliner.cpp
    ua_mhff_training.cpp
    view.cpp
  USES herdmask::learn herdmask::media)
target_link_libraries(herdmask_engine PRIVATE herdmask::nets opencv_video)

# These weights are compiled in, so that they are wherever the library is.
foreach(name IN ITEMS finder refiner)
  set(file ${PROJECT_SOURCE_DIR}/models/${name}.safetensors)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  configure_file(shipped_weights.cpp.in shipped_${name}.cpp @ONLY)
  target_sources(herdmask_engine PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/shipped_${name}.cpp)
endforeach()
