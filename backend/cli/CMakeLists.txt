find_package(CLI11 REQUIRED)
find_package(indicators REQUIRED)

add_executable(herdmask
  browser.cpp
  cli11.cpp
  convert.cpp
  cvat.cpp
  doctor.cpp
  evaluate_clicks.cpp
  evaluate_label.cpp
  evaluate_track.cpp
  label.cpp
  label_studio.cpp
  main.cpp
  model_options.cpp
  progress_bar.cpp
  segment.cpp
  track.cpp
  tracker_options.cpp
  serve.cpp
  server_jobs.cpp
  train.cpp
)
target_include_directories(herdmask PRIVATE ..)
herdmask_precompile(herdmask)
# CLI11 is compiled once, in cli11.cpp, and not with every command.
target_compile_definitions(herdmask PRIVATE CLI11_COMPILE HERDMASK_VERSION="${PROJECT_VERSION}")
target_link_libraries(herdmask PRIVATE
  CLI11::CLI11
  herdmask::annotator
  herdmask::cvat
  herdmask::jobs
  herdmask::label_studio
  indicators::indicators
)
