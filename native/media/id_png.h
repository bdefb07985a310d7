#pragma once

#include <string>
#include <string_view>

#include <opencv2/core.hpp>

namespace herdmask {

/// The colour that DAVIS and Pascal VOC give an id, as red, green and blue.
cv::Vec3b id_colour(int id);

/// An indexed PNG with those colours.
std::string encode_id_png(const cv::Mat1b& ids);

struct IdPicture {
  enum class Kind { indexed, grey, colour };

  cv::Mat1w ids;
  /// Colours are numbered in order, unless all are those of id_colour: that counts as indexed.
  Kind kind = Kind::indexed;
  int white = 255;  ///< The highest value that the file can hold.
};

/// A PNG's indices or values as stored. Transparent pixels are 0. Throws as decode_image does, and
/// InputError for a picture with the colours of a photo.
IdPicture decode_id_png(std::string_view bytes);

}  // namespace herdmask
