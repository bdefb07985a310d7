herdmask_library(nets TENSORS
  SOURCES
    conv.cpp
    network_file.cpp
    parameters.cpp
    weights.cpp
    fcn/head.cpp
    fcn/network.cpp
    fcn/targets.cpp
    sam2/config.cpp
    sam2/hiera_block.cpp
    sam2/image_encoder.cpp
    sam2/mask_decoder.cpp
    sam2/memory_attention.cpp
    sam2/memory_encoder.cpp
    sam2/positions.cpp
    sam2/prompt_encoder.cpp
    sam2/two_way_transformer.cpp
    ua_mhff/blocks.cpp
    ua_mhff/network.cpp
    ua_mhff/refiner.cpp
    xception/blocks.cpp
    xception/xception_fcn.cpp
    xception/xception_plus.cpp
  USES herdmask::geometry herdmask::kernels)
target_link_libraries(herdmask_nets PRIVATE nlohmann_json::nlohmann_json)
