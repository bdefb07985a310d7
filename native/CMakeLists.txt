# From the bottom up: each layer uses only those above it in this list.
add_subdirectory(common)
add_subdirectory(geometry)
add_subdirectory(measure)
add_subdirectory(media)
add_subdirectory(formats)
add_subdirectory(kernels)
add_subdirectory(nets)
add_subdirectory(learn)
add_subdirectory(engine)
add_subdirectory(jobs)

# All layers as one library, for the Python module and for other programs.
add_library(herdmask_core SHARED)
add_library(herdmask::core ALIAS herdmask_core)
foreach(layer IN ITEMS common geometry measure media formats kernels nets learn engine tracking jobs)
  target_sources(herdmask_core PRIVATE $<TARGET_OBJECTS:herdmask_${layer}>)
endforeach()
set_target_properties(herdmask_core PROPERTIES OUTPUT_NAME herdmask EXPORT_NAME core)
target_compile_features(herdmask_core PUBLIC cxx_std_23)
target_include_directories(herdmask_core PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:include/herdmask>)
target_link_libraries(herdmask_core
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json opencv_core opencv_imgproc
  PRIVATE herdmask::jobs)
target_link_options(herdmask_core PRIVATE LINKER:-Bsymbolic-functions,--no-undefined)
# conda's linker does not follow a library's own search path to those that it needs.
get_filename_component(libraries ${TORCH_LIBRARY} DIRECTORY)
target_link_options(herdmask_core INTERFACE
  LINKER:-rpath-link,$<BUILD_INTERFACE:${libraries}>$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib>)
