find_package(pugixml REQUIRED)

herdmask_library(label_studio
  SOURCES
    api.cpp
    batch.cpp
    box_track.cpp
    checkup.cpp
    config.cpp
    editor_frames.cpp
    image_project.cpp
    label.cpp
    learner.cpp
    lessons.cpp
    media.cpp
    pages.cpp
    pictures.cpp
    project.cpp
    project_name.cpp
    prompts.cpp
    regions.cpp
    routes.cpp
    signature.cpp
    video.cpp
  USES herdmask::inference herdmask::jobs)
target_link_libraries(herdmask_label_studio PRIVATE pugixml::pugixml)
