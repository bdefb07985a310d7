#pragma once

#include "formats/annotations.h"
#include "formats/json.h"

// The regions of a Label Studio result on an image. Their coordinates are in percent.

namespace herdmask {

// A region's `value`, without its labels.
Json polygon_value(const Ring& ring, cv::Size image_size);
Json brush_value(const Mask& mask);
Json box_value(cv::Rect2f box, cv::Size image_size);
Json point_value(cv::Point2f point, cv::Size image_size);

/// The upright box round a rectangle's value, which may be turned.
cv::Rect2f box_in(const Json& value, cv::Size image_size);
/// The time in the video that the editor shows as `frame`. It counts from 1, at a period of its
/// own.
double seconds_shown(double frame, double period);
/// The first label in a region's value, or nothing.
std::string label_in(const Json& value);

/// The region's id under which an animal is written, and the way back: 0 for any other id.
std::string region_id(int animal_id);
int animal_id_in(const Json& region);

/// Adds the polygons, brushes, bitmasks, ellipses, rectangles and points of a `result` list that
/// lie on this page of the task. Throws InputError if one is damaged or of another size.
void read_regions(const Json& result, AnnotatedImage& image, int page = 0);

}  // namespace herdmask
