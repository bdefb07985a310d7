herdmask_library(nets
  SOURCES
    weights.cpp
    sam2/config.cpp
    sam2/hiera_block.cpp
    sam2/image_encoder.cpp
    sam2/mask_decoder.cpp
    sam2/memory_attention.cpp
    sam2/memory_encoder.cpp
    sam2/positions.cpp
    sam2/prompt_encoder.cpp
    sam2/two_way_transformer.cpp
  USES herdmask::kernels)
target_link_libraries(herdmask_nets PRIVATE nlohmann_json::nlohmann_json)
