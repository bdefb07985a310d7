#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

namespace herdmask {

using YoloClasses = std::map<std::int64_t, std::string>;

/// The names in a data.yaml, classes.txt or obj.names in the label files' folder or up to two
/// above it. Empty if there is no such file.
YoloClasses read_yolo_classes(const std::filesystem::path& folder);

/// The names in one such file. Empty if it is of another kind.
YoloClasses yolo_classes_in(const std::filesystem::path& file);

}  // namespace herdmask
