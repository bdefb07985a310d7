# Parsing the libraries' headers is most of a file's compiling, so it is done once for all targets.
# Sources still include what they use: .ci/lint checks them without these.

# herdmask_headers(NAME HEADERS ... USES ...): a set for herdmask_precompile.
function(herdmask_headers name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;USES")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
  add_library(${name}_headers OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(${name}_headers PRIVATE spdlog::spdlog opencv_core ${arg_USES})
  target_precompile_headers(${name}_headers PRIVATE
    <algorithm> <filesystem> <future> <map> <random> <ranges> <set>
    <fmt/ranges.h> <opencv2/geometry.hpp> <opencv2/imgproc.hpp> <spdlog/spdlog.h>
    ${arg_HEADERS})
endfunction()

herdmask_headers(plain HEADERS <nlohmann/json.hpp> USES nlohmann_json::nlohmann_json)
herdmask_headers(tensor HEADERS <ATen/TensorOperators.h> <ATen/core/Tensor.h>
  USES torch OpenMP::OpenMP_CXX)

# The set must match the target's flags, so those that link the kernels say TENSORS.
function(herdmask_precompile target)
  if("TENSORS" IN_LIST ARGN)
    target_precompile_headers(${target} REUSE_FROM tensor_headers)
  else()
    target_precompile_headers(${target} REUSE_FROM plain_headers)
  endif()
endfunction()
