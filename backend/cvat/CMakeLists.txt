herdmask_library(cvat
  SOURCES
    interactor.cpp
    interactor_reply.cpp
    nuclio.cpp
    routes.cpp
  USES herdmask::inference herdmask::formats)
