herdmask_library(cvat
  SOURCES
    api.cpp
    box_tracker.cpp
    changes.cpp
    detector.cpp
    herd.cpp
    interactor.cpp
    interactor_reply.cpp
    job.cpp
    job_frames.cpp
    label.cpp
    label_frames.cpp
    ledger.cpp
    nuclio.cpp
    routes.cpp
    track.cpp
  USES herdmask::inference herdmask::jobs)
