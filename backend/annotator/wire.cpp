#include "annotator/wire.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "formats/labelme.h"
#include "formats/shapes.h"
#include "geometry/id_map.h"

namespace herdmask::annotator {

Json rings_json(const std::vector<Ring>& rings) {
  Json list = Json::array();
  for (const Ring& ring : rings) {
    Json& points = list.emplace_back(Json::array());
    for (const auto [x, y] : ring) points.push_back({rounded(x), rounded(y)});
  }
  return list;
}

Json animal_json(const AnnotatedAnimal& animal) {
  std::vector<Ring> rings = polygons_of(animal);
  const bool only_box = rings.empty() && animal.box;
  if (only_box) rings = {turned_box(*animal.box, {}, 0)};
  return {{"id", animal.id},
          {"label", animal.label},
          {"rings", rings_json(rings)},
          {"onlyBox", only_box}};
}

Json content_json(const Sheet::Content& content) {
  Json animals = Json::array();
  for (const EditedAnimal& animal : content.animals) {
    animals.emplace_back(animal_json(animal))["stored"] = animal.stored;
  }
  return {{"revision", content.revision},
          {"animals", std::move(animals)},
          {"otherShapes", content.other_shapes},
          {"highestId", content.highest_id}};
}

Json timeline_json(const Timeline& timeline) {
  Json json{{"following", timeline.following}, {"running", timeline.running},
            {"reached", timeline.reached},     {"known", timeline.known},
            {"done", timeline.done},           {"total", timeline.total},
            {"labelled", timeline.labelled},   {"error", timeline.error},
            {"doubtful", Json::array()},       {"damaged", Json::array()}};
  for (const FrameToCheck& frame : timeline.summary.to_check) {
    json["doubtful"].push_back({{"frame", frame.index}, {"id", frame.id}});
  }
  for (const auto [first, last] : timeline.summary.damaged)
    json["damaged"].push_back({first, last});
  return json;
}

Json item_json(const Item& item) {
  return Json::array({item.key, item.name, item.video, item.labelled});
}

std::vector<Ring> rings_from(const Json& list) {
  std::vector<Ring> rings;
  for (const Json& ring : as_list(list, "rings")) {
    rings.push_back(to_points(as_numbers(ring, "ring")));
    if (rings.back().size() < 3) throw InputError("An outline needs three points");
  }
  return rings;
}

std::vector<EditedAnimal> animals_from(const Json& list) {
  check_animal_count(as_list(list, "animals").size());
  std::vector<EditedAnimal> animals;
  for (const Json& given : list) {
    const int id = labelme::as_id(member(given, "id"), "id");
    if (std::ranges::contains(animals, id, &Animal::id)) {
      throw InputError("Each animal needs an id of its own");
    }
    animals.push_back({{{id}, text_at(given, "label"), rings_from(member(given, "rings"))},
                       text_at(given, "stored"),
                       flag_at(given, "redrawn")});
  }
  return animals;
}

Prompt prompt_from(const Json& object, cv::Size size) {
  Prompt prompt;
  for (const Json& click : list_at(object, "clicks")) {
    prompt.clicks.push_back(
        {to_point(number_at(click, "x"), number_at(click, "y")), flag_at(click, "positive")});
  }
  if (const Ring corners = to_points(numbers_at(object, "box")); !corners.empty()) {
    prompt.box = box_round(corners);
  }
  if (const auto rings = rings_from(list_at(object, "rings")); !rings.empty()) {
    prompt.mask = fill(rings, size);
  }
  return prompt;
}

}  // namespace herdmask::annotator
