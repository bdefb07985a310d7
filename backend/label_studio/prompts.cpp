#include "label_studio/prompts.h"

#include <algorithm>
#include <ranges>
#include <set>

#include <nlohmann/json.hpp>

#include "common/error.h"
#include "formats/brush_rle.h"
#include "formats/label_studio_regions.h"
#include "geometry/stroke.h"

namespace herdmask::label_studio {
namespace {

using http::JsonView;

bool is_a(const JsonView& region, std::string_view shape) {
  const std::string type = region["type"].string_or("");
  return type == shape || type == std::string(shape) + "labels";
}

/// Points of the manual tool lack is_positive.
bool can_prompt(const JsonView& region) {
  return (is_a(region, "keypoint") && !region["is_positive"].is_null()) ||
         is_a(region, "rectangle") || is_a(region, "brush");
}

cv::Point2d point_in_pixels(const JsonView& value, cv::Size image_size) {
  return {value["x"].number() * image_size.width / 100,
          value["y"].number() * image_size.height / 100};
}

void check_size(const JsonView& region, cv::Size ours) {
  const cv::Size2d shown(region["original_width"].number_or(ours.width),
                         region["original_height"].number_or(ours.height));
  if (shown == cv::Size2d(ours)) return;
  throw InputError("The browser shows the image at {}x{}, but the file that we fetched is {}x{}",
                   shown.width, shown.height, ours.width, ours.height);
}

Mask read_stroke(const JsonView& rle, cv::Size image_size) {
  std::vector<std::uint8_t> bytes;
  for (const JsonView& element : rle.elements()) {
    const int byte = element.integer();
    if (byte < 0 || byte > 255) rle.expected("numbers from 0 to 255");
    bytes.push_back(byte);
  }
  return from_brush_rle(bytes, image_size);
}

}  // namespace

std::optional<Prompts> Prompts::among(const std::vector<JsonView>& regions, const Config& config) {
  Prompts prompts;
  std::vector<JsonView>& kept = prompts.regions_;
  std::ranges::copy_if(regions, std::back_inserter(kept), can_prompt);
  const auto only_prompts = [&](const JsonView& region) {
    const Control* control = config.control(region["from_name"].string());
    return control && (control->smart_only || control->shape() == "keypoint");
  };
  if (std::ranges::any_of(kept, only_prompts)) std::erase_if(kept, std::not_fn(only_prompts));
  if (kept.empty()) return std::nullopt;

  const JsonView latest = prompts.latest();
  std::erase_if(kept, [&](const JsonView& region) {
    return region["to_name"].text() != latest["to_name"].text() ||
           region["item_index"].number_or(0) != latest["item_index"].number_or(0);
  });

  // A separate Labels control adds an entry of its own, with the same id.
  std::set<std::string_view> ids;
  for (const JsonView& region : kept) ids.insert(region["id"].text());
  for (const JsonView& region : regions | std::views::reverse) {
    const std::string type = region["type"].string_or("");
    if (!type.ends_with("labels") || !ids.contains(region["id"].text())) continue;
    for (const JsonView& label : region["value"][type].elements()) {
      prompts.labels_.push_back(label.string());
    }
  }
  return prompts;
}

std::optional<int> Prompts::page() const {
  const JsonView index = latest()["item_index"];
  return index.is_null() ? std::nullopt : std::optional(index.integer());
}

Prompt Prompts::in_pixels(cv::Size image_size) const {
  check_size(latest(), image_size);
  Prompt prompt;
  const JsonView* stroke = nullptr;
  for (const JsonView& region : regions_) {
    if (is_a(region, "keypoint")) {
      prompt.clicks.push_back(
          {point_in_pixels(region["value"], image_size), region["is_positive"].boolean()});
    } else if (is_a(region, "rectangle")) {
      prompt.box = box_in(region["value"].parse(), image_size);
    } else {
      stroke = &region;
    }
  }
  if (stroke) {
    const auto clicks = clicks_along(read_stroke((*stroke)["value"]["rle"], image_size));
    prompt.clicks.insert(prompt.clicks.end(), clicks.begin(), clicks.end());
  }
  return prompt;
}

}  // namespace herdmask::label_studio
