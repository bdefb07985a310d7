find_package(pybind11 REQUIRED)

pybind11_add_module(python_package NO_EXTRAS
  arrays.cpp
  cvat.cpp
  files.cpp
  find.cpp
  follow.cpp
  module.cpp
  segment.cpp
  track.cpp
)
target_link_libraries(python_package PRIVATE herdmask::core spdlog::spdlog)

# build/python holds an importable package: links to the sources, beside the module.
set(package_folder ${PROJECT_BINARY_DIR}/python/herdmask)
set_target_properties(python_package PROPERTIES
  OUTPUT_NAME _core
  LIBRARY_OUTPUT_DIRECTORY ${package_folder})
file(MAKE_DIRECTORY ${package_folder})
foreach(name __init__.py _core.pyi py.typed cluster cvat)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/herdmask/${name} ${package_folder}/${name} SYMBOLIC)
endforeach()
