set(page_files
  ahead.js
  api.js
  base.css
  classes.js
  commands.js
  diagnosis.js
  dialogs.css
  dom.js
  drop.js
  editor.js
  export.js
  files.js
  geometry.js
  icon.svg
  index.html
  layout.css
  main.js
  navigate.js
  paint.js
  panel.js
  pointer.js
  sample.js
  settings.js
  sheet.js
  state.js
  status.js
  suggest.js
  timeline.js
  view.js
)
list(TRANSFORM page_files PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/page/)
add_custom_command(OUTPUT page_files.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${page_files}" -DOUTPUT=page_files.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_page.cmake
  DEPENDS ${page_files} embed_page.cmake
  VERBATIM)

herdmask_library(annotator
  SOURCES
    api.cpp
    clip.cpp
    export.cpp
    folder.cpp
    frame_store.cpp
    guard.cpp
    monitor.cpp
    routes.cpp
    sheet.cpp
    suggester.cpp
    wire.cpp
    workspace.cpp
    ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp
  USES herdmask::inference herdmask::jobs)
