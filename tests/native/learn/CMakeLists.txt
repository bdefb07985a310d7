herdmask_test(learn TENSORS
  SOURCES
    fcn_test.cpp
    networks_test.cpp
    scenes_test.cpp
    training_test.cpp
    turns_test.cpp
    weights_test.cpp
  USES herdmask::engine herdmask::nets)
