#pragma once

#include <string>
#include <vector>

#include "annotator/workspace.h"

namespace herdmask::annotator {

struct Download {
  std::string extension;  ///< With its dot. A format with several files comes as a ZIP.
  std::string bytes;
};

/// Every photo that has a Labelme file. `labels` are declared first, in this order.
Download export_photos(Folder& folder, const std::string& format, std::vector<std::string> labels);

/// The labelled frames and those tracked so far. It takes the format "overlay" too.
Download export_video(Clip& clip, const std::string& format, std::vector<std::string> labels);

}  // namespace herdmask::annotator
