#include "cvat/interactor.h"

#include <algorithm>
#include <vector>

#include "common/limits.h"
#include "formats/text.h"

namespace herdmask::cvat {
namespace {

std::vector<cv::Point2f> read_points(const http::JsonView& list) {
  std::vector<cv::Point2f> points;
  for (const http::JsonView& point : list.elements()) {
    const auto xy = point.elements();
    if (xy.size() != 2) list.expected("pairs of x and y");
    points.emplace_back(xy[0].number(), xy[1].number());
  }
  return points;
}

/// One prompt for each box, with the clicks inside it. A lone box, or none, takes every click.
std::vector<Prompt> read_prompts(const http::JsonView& call) {
  std::vector<Click> clicks;
  for (const auto& at : read_points(call["pos_points"])) clicks.push_back({at, true});
  for (const auto& at : read_points(call["neg_points"])) clicks.push_back({at, false});
  const auto corners = read_points(call["obj_bbox"]);
  if (corners.size() % 2 != 0) call["obj_bbox"].expected("two corners for each box");
  if (corners.empty()) return {{.clicks = clicks}};
  if (corners.size() == 2) return {{.clicks = clicks, .box = cv::Rect2f(corners[0], corners[1])}};
  if (corners.size() / 2 > limits::animals_per_frame || clicks.size() > limits::clicks) {
    throw LimitError("The call is past the limit of {} boxes or {} clicks",
                     limits::animals_per_frame, limits::clicks);
  }

  std::vector<Prompt> prompts;
  for (std::size_t i = 0; i < corners.size(); i += 2) {
    Prompt& prompt = prompts.emplace_back(clicks, cv::Rect2f(corners[i], corners[i + 1]));
    std::erase_if(prompt.clicks, [&](const Click& c) { return !prompt.box->contains(c.at); });
  }
  return prompts;
}

}  // namespace

http::Response interact(Inference& inference, const http::JsonView& call, ReplyForm form) {
  const Picture picture = picture_from_base64(call["image"]);
  std::vector<Prompt> prompts = read_prompts(call);
  if (form != ReplyForm::shapes) prompts.erase(prompts.begin(), prompts.end() - 1);

  std::vector<Segmentation> animals;
  Milliseconds engine_time{};
  for (const Prompt& prompt : prompts) {
    const Outline outline = inference.outline(picture, [&](cv::Size) { return prompt; });
    animals.push_back({outline.mask, outline.score});
    engine_time += outline.engine_time;
  }
  return with_engine_time(http::json_response(interactor_reply(animals, form)), engine_time);
}

}  // namespace herdmask::cvat
