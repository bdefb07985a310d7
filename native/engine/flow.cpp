#include "engine/flow.h"

#include <algorithm>

#include <opencv2/imgproc.hpp>
#include <opencv2/video/tracking.hpp>

#include "engine/encoding.h"

namespace herdmask {
namespace {

/// The pictures' scale, as a share of the encoder's.
constexpr float picture_scale = 0.4F;
constexpr int least_picture_side = 48;
constexpr double picture_contrast = 45;
/// The mean difference in grey levels up to which two things are taken to be the same.
constexpr double largest_match = 9;

}  // namespace

cv::Mat1b Flow::picture(const cv::Mat1b& grey, const View& view) {
  const auto side = [](int input) {
    return std::max(least_picture_side, cvRound(input * picture_scale));
  };
  const cv::Mat small =
      resized(grey(view.area), {side(view.input_size.width), side(view.input_size.height)});
  cv::Scalar mean;
  cv::Scalar contrast;
  cv::meanStdDev(small, mean, contrast);
  const double gain = picture_contrast / std::max(contrast[0], 4.0);
  cv::Mat1b even;
  small.convertTo(even, CV_8U, gain, 128 - gain * mean[0]);
  return even;
}

Flow::Flow(const cv::Mat1b& here, const cv::Mat1b& there, const View& view) : area_(view.area) {
  cv::absdiff(here, there, mismatch_);
  cv::Mat1b change;
  cv::blur(mismatch_, change, {5, 5});
  still_ = cv::norm(change, cv::NORM_INF) <= largest_match;
  if (still_) {
    sources_ = cv::Mat2f::zeros(here.size());
  } else {
    const auto search = cv::DISOpticalFlow::create(cv::DISOpticalFlow::PRESET_FAST);
    search->setFinestScale(0);  // The pictures are small already.
    search->setGradientDescentIterations(12);
    search->setVariationalRefinementIterations(2);
    search->calc(here, there, sources_);
  }
  for (int y = 0; y < sources_.rows; ++y) {
    for (int x = 0; x < sources_.cols; ++x) sources_(y, x) += cv::Vec2f(x, y);
  }
  cv::remap(there, mismatch_, sources_, {}, cv::INTER_LINEAR, cv::BORDER_REPLICATE);
  cv::absdiff(mismatch_, here, mismatch_);
  cv::blur(mismatch_, mismatch_, {3, 3});
}

cv::Rect Flow::pixels_of(cv::Rect2f part) const {
  const auto pixel = [&](cv::Point2f at) {
    return cv::Point(cvRound((at.x - area_.x) / area_.width * sources_.cols),
                     cvRound((at.y - area_.y) / area_.height * sources_.rows));
  };
  const cv::Point one(1, 1);
  return cv::Rect(pixel(part.tl()) - one, pixel(part.br()) + one) & cv::Rect({}, sources_.size());
}

cv::Rect2f Flow::part_of(cv::Rect pixels) const {
  const float across = area_.width / sources_.cols;
  const float down = area_.height / sources_.rows;
  return {area_.x + pixels.x * across, area_.y + pixels.y * down, pixels.width * across,
          pixels.height * down};
}

Shape Flow::carry(const Shape& shape) const {
  const cv::Rect pixels = pixels_of(grown(shape.box, side_of(shape.box) / 2));
  if (shape.empty() || pixels.empty()) return {};
  // From the other picture's pixels to the shape's cells.
  const cv::Rect2f first = part_of({0, 0, 1, 1});
  const cv::Point2f offset = centre_of(first) - shape.map.area.tl();
  const float across = shape.map.logits.cols / shape.map.area.width;
  const float down = shape.map.logits.rows / shape.map.area.height;
  cv::Mat2f cells;
  cv::transform(sources_(pixels), cells,
                cv::Matx23f(first.width * across, 0, offset.x * across - 0.5F, 0,
                            first.height * down, offset.y * down - 0.5F));
  cv::Mat1f logits;
  cv::remap(shape.map.logits, logits, cells, {}, cv::INTER_LINEAR, cv::BORDER_CONSTANT,
            -2 * Shape::sure);
  return {{logits, part_of(pixels)}, shape.score, Origin::carried};
}

Shapes Flow::carry(const Shapes& shapes) const {
  Shapes carried;
  for (const auto& [id, shape] : shapes) {
    if (Shape moved = carry(shape); !moved.empty()) carried[id] = std::move(moved);
  }
  return carried;
}

bool Flow::explains(const Shape& shape) const {
  const cv::Rect pixels = pixels_of(shape.box);
  if (shape.empty() || pixels.empty()) return false;
  const cv::Mat inside = shape.map.sampled(part_of(pixels), pixels.size()) > 0;
  return cv::countNonZero(inside) > 0 && cv::mean(mismatch_(pixels), inside)[0] < largest_match;
}

Shape Flow::blend(const Flow& first, const Shape& first_carried, const Flow& second,
                  const Shape& second_carried, float share) {
  if (first_carried.empty() || second_carried.empty())
    return first_carried.empty() ? second_carried : first_carried;
  const cv::Rect pixels = first.pixels_of(first_carried.box | second_carried.box);
  const cv::Rect2f part = first.part_of(pixels);
  cv::Mat1f logits = first_carried.map.sampled(part, pixels.size());
  const cv::Mat1f other = second_carried.map.sampled(part, pixels.size());
  const auto trust = [](float mismatch) { return 1 / ((4 + mismatch) * (4 + mismatch)); };
  const auto bounded = [](float logit) { return std::clamp(logit, -Shape::sure, Shape::sure); };
  for (int y = 0; y < pixels.height; ++y) {
    for (int x = 0; x < pixels.width; ++x) {
      const float a = (1 - share) * trust(first.mismatch_(pixels.y + y, pixels.x + x));
      const float b = share * trust(second.mismatch_(pixels.y + y, pixels.x + x));
      logits(y, x) = (a * bounded(logits(y, x)) + b * bounded(other(y, x))) / (a + b);
    }
  }
  return {
      {logits, part}, std::lerp(first_carried.score, second_carried.score, share), Origin::carried};
}

}  // namespace herdmask
