find_package(pugixml REQUIRED)

herdmask_library(label_studio
  SOURCES
    api.cpp
    config.cpp
    media.cpp
    pictures.cpp
    prompts.cpp
    regions.cpp
    routes.cpp
  USES herdmask::inference herdmask::formats)
target_link_libraries(herdmask_label_studio PRIVATE pugixml::pugixml)
