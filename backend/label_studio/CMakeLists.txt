find_package(pugixml REQUIRED)

herdmask_library(label_studio
  SOURCES
    api.cpp
    box_track.cpp
    config.cpp
    editor_frames.cpp
    media.cpp
    pictures.cpp
    project.cpp
    prompts.cpp
    regions.cpp
    routes.cpp
    signature.cpp
    video.cpp
  USES herdmask::inference herdmask::jobs)
target_link_libraries(herdmask_label_studio PRIVATE pugixml::pugixml)
