#include "formats/labelme_edit.h"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include "common/error.h"
#include "formats/labelme.h"
#include "formats/names.h"
#include "formats/shapes.h"
#include "formats/text.h"
#include "geometry/id_map.h"
#include "geometry/image_limit.h"

namespace herdmask {
namespace {

/// Members stay in their order, so that a file changes only where it was edited.
using Ordered = nlohmann::ordered_json;

Ordered parse_in_order(std::string_view text) {
  parse_json(text);  // For its limits and its messages.
  return Ordered::parse(as_utf8(text));
}

bool is_box(const Json& shape) { return labelme::kind_of(shape).ends_with("rectangle"); }

bool is_animal(const Json& shape) {
  const std::string kind = labelme::kind_of(shape);
  if (kind == "polygon" || kind.empty()) return numbers_at(shape, "points").size() >= 6;
  constexpr std::array others{"mask", "circle", "rectangle", "oriented_rectangle"};
  return std::ranges::contains(others, kind);
}

/// A huge group is kept in the file, but is not used as an id.
int id_of_group(std::int64_t group) {
  return group > 0 && group < labelme::highest_id / 2 ? group : 0;
}

/// The shapes of one animal.
struct Group {
  std::int64_t number;
  std::string label;
  Ordered shapes = Ordered::array();
};

EditedAnimal animal_of(const Group& group, int id, cv::Size size) {
  AnnotatedImage image{{.size = size}};
  for (const Ordered& shape : group.shapes) labelme::draw_shape(shape, id, image);
  EditedAnimal animal{std::move(image.animals.front()), group.shapes.dump()};
  animal.anonymous = id != group.number;
  animal.polygons = polygons_of(animal);
  return animal;
}

Ordered polygon_like(Ordered shape, const Ring& ring) {
  Ordered& points = shape["points"] = Ordered::array();
  for (const auto [x, y] : ring) points.push_back({rounded(x), rounded(y)});
  shape["shape_type"] = "polygon";
  if (shape.contains("mask")) shape["mask"] = nullptr;
  return shape;
}

/// Each ring takes over a stored shape. A box beside an outline is a note of its own, and stays.
Ordered redrawn(const Ordered& stored, const std::vector<Ring>& rings) {
  const bool only_boxes = std::ranges::all_of(stored, is_box);
  std::vector<Ordered> models;
  Ordered shapes = Ordered::array();
  for (const Ordered& shape : stored) {
    only_boxes || !is_box(shape) ? models.push_back(shape) : shapes.push_back(shape);
  }
  for (std::size_t i = 0; i < rings.size(); ++i) {
    shapes.push_back(polygon_like(models[std::min(i, models.size() - 1)], rings[i]));
  }
  return shapes;
}

Ordered shapes_of(const EditedAnimal& animal) {
  const bool is_new = animal.stored.empty();
  Ordered shapes = is_new ? Ordered::array({{{"label", animal.label},
                                             {"points", nullptr},
                                             {"group_id", animal.id},
                                             {"description", ""},
                                             {"shape_type", "polygon"},
                                             {"flags", Ordered::object()}}})
                          : parse_in_order(animal.stored);
  if (!is_new &&
      (!shapes.is_array() || shapes.empty() || !std::ranges::all_of(shapes, is_animal))) {
    throw InputError("The stored shapes of animal {} are not an animal's", animal.id);
  }
  if (is_new || animal.redrawn) shapes = redrawn(shapes, animal.polygons);
  for (Ordered& shape : shapes) {
    const Json was = shape;
    const bool renamed = text_at(was, "label") != animal.label;
    if (renamed) shape["label"] = animal.label;
    // Pieces need a group to stay one animal, and a new label must not join two.
    const std::int64_t group = labelme::group_of(was);
    if (group < 0 ? shapes.size() > 1 : renamed && id_of_group(group) != 0) {
      shape["group_id"] = animal.id;
    }
  }
  return shapes;
}

Ordered new_file(const ImageInfo& image) {
  return {{"version", "5.0.0"},
          {"flags", Ordered::object()},
          {"shapes", Ordered::array()},
          {"imagePath", std::filesystem::path(image.name).filename().string()},
          {"imageData", nullptr},
          {"imageHeight", image.size.height},
          {"imageWidth", image.size.width}};
}

}  // namespace

LabelmeContent read_for_editing(std::string_view bytes, cv::Size size) {
  const Json document = parse_json(bytes);
  if (!document.contains("shapes")) throw InputError("It is not a Labelme file");
  if (find_member(document, "imageWidth") != nullptr) {
    AnnotatedImage{{.size = size}}.expect_size(
        check_image_size(integer_at(document, "imageWidth"), integer_at(document, "imageHeight")));
  }
  LabelmeContent content{
      .picture = std::filesystem::path(safe_name(text_at(document, "imagePath"))).filename()};
  const Json& shapes = list_at(document, "shapes");
  const Ordered in_order = Ordered::parse(as_utf8(bytes));
  std::vector<Group> groups;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const Group own{labelme::group_of(shapes[i]), text_at(shapes[i], "label")};
    content.highest_id = std::max(content.highest_id, id_of_group(own.number));
    if (!is_animal(shapes[i])) {
      ++content.other_shapes;
      continue;
    }
    auto group = std::ranges::find_if(groups, [&](const Group& other) {
      return own.number >= 0 && other.number == own.number && other.label == own.label;
    });
    if (group == groups.end()) group = groups.insert(group, own);
    check_animal_count(groups.size());
    group->shapes.push_back(in_order["shapes"][i]);
  }

  const auto is_free = [&](int id) {
    return id > 0 && !std::ranges::contains(content.animals, id, &Animal::id);
  };
  const std::vector<int> absent = labelme::absent_groups(document);
  for (const int id : absent) content.highest_id = std::max(content.highest_id, id_of_group(id));
  for (const Group& group : groups) {
    const int id = id_of_group(group.number);
    content.animals.push_back(animal_of(group, is_free(id) ? id : ++content.highest_id, size));
  }
  for (const int id : absent) {
    if (is_free(id)) content.animals.push_back({{{id, Mask(size), 1, Origin::absent}}});
    check_animal_count(content.animals.size());
  }
  return content;
}

std::string with_animals(std::string_view before, const ImageInfo& image,
                         std::span<const EditedAnimal> animals) {
  check_animal_count(animals.size());
  std::vector<Ordered> ours;
  std::vector<int> absent;
  for (const EditedAnimal& animal : animals) {
    if (animal.polygons.empty() && (animal.stored.empty() || animal.redrawn)) {
      absent.push_back(animal.id);
    } else {
      for (Ordered& shape : shapes_of(animal)) ours.push_back(std::move(shape));
    }
  }

  Ordered document = before.empty() ? new_file(image) : parse_in_order(before);
  Ordered shapes = Ordered::array();
  auto next = ours.begin();
  for (Ordered& shape : document["shapes"]) {
    if (!is_animal(shape)) {
      shapes.push_back(std::move(shape));
    } else if (next != ours.end()) {
      shapes.push_back(std::move(*next++));
    }
  }
  while (next != ours.end()) shapes.push_back(std::move(*next++));
  document["shapes"] = std::move(shapes);
  document.erase(labelme::own_key);
  if (!absent.empty()) {
    document[labelme::own_key] = {{"format", labelme::own_format}, {"absent", absent}};
  }
  return document.dump(2, ' ', false, Ordered::error_handler_t::replace) + '\n';
}

}  // namespace herdmask
