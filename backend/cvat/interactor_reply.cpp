#include "cvat/interactor_reply.h"

#include <iterator>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cvat/version.h"
#include "formats/cvat_rle.h"
#include "geometry/polygon.h"

namespace herdmask::cvat {
namespace {

/// Millions of numbers, so they are written in place and not through a JSON library.
void append_bitmap(std::string& json, const Mask& mask, cv::Rect region) {
  std::string blank = "[";
  for (int x = 0; x < region.width; ++x) blank += "0,";
  blank.back() = ']';
  blank += ',';

  const cv::Rect box = mask.box();
  json += '[';
  for (int y = region.y; y < region.br().y; ++y) {
    json += blank;
    if (y < box.y || y >= box.br().y) continue;
    char* digits = &json[json.size() - blank.size() + 1 + 2 * (box.x - region.x)];
    const uchar* pixels = mask.pixels()[y - box.y];
    for (int x = 0; x < box.width; ++x) digits[2 * x] = static_cast<char>('0' + (pixels[x] & 1));
  }
  json.back() = ']';
}

std::string bitmap_reply(const Mask& mask, ReplyForm form) {
  if (mask.empty()) return R"({"mask":[[0]],"points":[]})";
  std::string json = R"({"points":[)";
  for (const cv::Point2f& vertex : to_single_ring(mask)) {
    fmt::format_to(std::back_inserter(json), "[{},{}],", vertex.x, vertex.y);
  }
  json.back() = ']';
  cv::Rect region({}, mask.image_size());
  if (form == ReplyForm::cropped) {
    region = mask.box();
    json += fmt::format(R"(,"bounds":[{},{},{},{}])", region.x, region.y, region.br().x - 1,
                        region.br().y - 1);
  }
  json.reserve(json.size() + std::size_t{2} * (region.width + 1) * region.height + 16);
  json += R"(,"mask":)";
  append_bitmap(json, mask, region);
  json += '}';
  return json;
}

std::string shapes_reply(std::span<const Segmentation> animals) {
  std::vector<std::string> shapes;
  for (const auto& [mask, score] : animals) {
    if (mask.empty()) continue;
    shapes.push_back(fmt::format(
        R"({{"type":"mask","points":[{}],"attributes":[{{"spec_id":0,"value":"{:.2f}"}}]}})",
        fmt::join(to_cvat_rle(mask), ","), score));
  }
  return fmt::format(R"({{"shapes":[{}]}})", fmt::join(shapes, ","));
}

}  // namespace

ReplyForm reply_form_for(std::string_view user_agent) {
  constexpr std::string_view product = "CVAT/";
  if (!user_agent.starts_with(product)) return ReplyForm::full;
  const auto version = parse_version(user_agent.substr(product.size()));
  if (version >= Version(2, 70)) return ReplyForm::shapes;
  const bool known = version >= Version(2, 10) && version <= Version(2, 54);
  return known ? ReplyForm::cropped : ReplyForm::full;
}

std::string interactor_reply(std::span<const Segmentation> animals, ReplyForm form) {
  return form == ReplyForm::shapes ? shapes_reply(animals)
                                   : bitmap_reply(animals.back().mask, form);
}

}  // namespace herdmask::cvat
