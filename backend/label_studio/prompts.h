#pragma once

#include <optional>
#include <string>
#include <vector>

#include "geometry/prompt.h"
#include "http/json_view.h"
#include "label_studio/config.h"

namespace herdmask::label_studio {

/// What the annotator has drawn with a smart tool on one image.
class Prompts {
 public:
  /// The editor sends every region of the same shape and label as the one just drawn, accepted
  /// ones and those of other pages too. This picks out the prompts, if there are any.
  static std::optional<Prompts> among(const std::vector<http::JsonView>& regions,
                                      const Config& config);

  [[nodiscard]] std::string control() const { return latest()["from_name"].string(); }
  [[nodiscard]] std::string object() const { return latest()["to_name"].string(); }
  /// Which image, in a task that has several.
  [[nodiscard]] std::optional<int> page() const;
  /// The labels that the prompts carry, the latest first.
  [[nodiscard]] const std::vector<std::string>& labels() const { return labels_; }

  /// Every click, the last box and the last stroke, in pixels. Throws InputError if the browser
  /// showed the image at another size than ours.
  [[nodiscard]] Prompt in_pixels(cv::Size image_size) const;

 private:
  [[nodiscard]] const http::JsonView& latest() const { return regions_.back(); }

  std::vector<http::JsonView> regions_;
  std::vector<std::string> labels_;
};

}  // namespace herdmask::label_studio
