find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)

# Apart from the rest, so that it is tested without the networks.
herdmask_library(tracking
  SOURCES
    state_folder.cpp
    track.cpp
    track_labels.cpp
    track_newcomers.cpp
    track_pass.cpp
    track_review.cpp
    track_segment.cpp
  USES herdmask::media)

herdmask_library(jobs
  SOURCES
    download.cpp
    evaluate_clicks.cpp
    evaluate_label.cpp
    evaluate_track.cpp
    examples.cpp
    label.cpp
    label_files.cpp
    label_next.cpp
    load_model.cpp
    pretrain.cpp
    track_files.cpp
    track_outputs.cpp
    tracker.cpp
    train.cpp
    training_data.cpp
  USES herdmask::engine herdmask::formats herdmask::measure herdmask::tracking)
target_link_libraries(herdmask_jobs PRIVATE CURL::libcurl OpenSSL::Crypto nlohmann_json::nlohmann_json)

set(downloads_file ${PROJECT_SOURCE_DIR}/models/downloads.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${downloads_file})
file(READ ${downloads_file} downloads)
file(CONFIGURE OUTPUT downloads.json.inc CONTENT "R\"(@downloads@)\"" @ONLY)
target_include_directories(herdmask_jobs PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
