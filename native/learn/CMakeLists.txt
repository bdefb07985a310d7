herdmask_library(learn TENSORS
  SOURCES
    augment.cpp
    collage.cpp
    descent.cpp
    farms.cpp
    fcn_loss.cpp
    losses.cpp
    pens.cpp
    scenes.cpp
    schedule.cpp
    training.cpp
  USES herdmask::measure herdmask::media)
target_link_libraries(herdmask_learn PRIVATE herdmask::nets opencv_imgcodecs)
