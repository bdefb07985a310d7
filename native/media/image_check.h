#pragma once

#include <string_view>

#include <opencv2/core/types.hpp>

namespace herdmask {

/// The size that decode_image would give. Throws as that does for what is no image or is cut
/// short, but decodes only a JPEG or PNG that does not end as it should.
cv::Size check_image(std::string_view bytes);

}  // namespace herdmask
