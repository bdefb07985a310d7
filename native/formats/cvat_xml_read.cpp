#include <algorithm>
#include <map>
#include <set>

#include <pugixml.hpp>

#include "formats/names.h"
#include "formats/readers.h"
#include "formats/shapes.h"
#include "formats/text.h"
#include "geometry/id_map.h"
#include "geometry/image_limit.h"

namespace herdmask {
namespace {

using Node = pugi::xml_node;
using Xml = std::shared_ptr<const pugi::xml_document>;

std::string_view text_of(Node node, const char* name) { return node.attribute(name).value(); }
std::string label_of(Node node) { return std::string(text_of(node, "label")); }

double number_of(Node node, const char* name, std::optional<double> if_missing = {}) {
  const std::string_view text = text_of(node, name);
  return text.empty() && if_missing ? *if_missing : parse_number(text, name);
}

bool flag_of(Node node, const char* name, bool if_missing) {
  return text_of(node, name).empty() ? if_missing : parse_flag(text_of(node, name), name);
}

std::vector<double> numbers_of(Node node, const char* name) {
  return parse_numbers(text_of(node, name), ",; ", name);
}

cv::Point2f point_of(Node node, const char* x, const char* y) {
  return to_point(number_of(node, x), number_of(node, y));
}

cv::Size size_of(std::string_view width, std::string_view height) {
  if (width.empty() && height.empty()) return {};
  return check_image_size(whole_number(parse_number(width, "width"), "width"),
                          whole_number(parse_number(height, "height"), "height"));
}

/// CVAT writes 0, or nothing, for no group.
std::int64_t group_of(Node node) {
  const std::int64_t group = whole_number(number_of(node, "group_id", 0), "group_id");
  return group > 0 ? group : -1;
}

/// Lines, skeletons, cuboids and tags mark no animal's pixels.
std::vector<Node> shapes_in(Node parent) {
  std::vector<Node> shapes;
  for (const Node child : parent.children()) {
    const std::string_view kind = child.name();
    if (kind == "polygon" || kind == "mask" || kind == "box" || kind == "ellipse" ||
        kind == "points") {
      shapes.push_back(child);
    }
  }
  return shapes;
}

/// One shape, with what it takes from its track or group.
struct Shape {
  Node node;
  Node owner;  ///< Its track, or itself.
  int id = 0;
};

AnnotatedAnimal read_shape(const Shape& shape, AnnotatedImage& image) {
  const Node node = shape.node;
  AnnotatedAnimal animal{{shape.id}, label_of(shape.owner)};
  if (text_of(shape.owner, "source") == "auto") animal.origin = Origin::computed;
  if (flag_of(node, "outside", false)) animal.origin = Origin::absent;
  if (animal.origin == Origin::absent) return animal;
  if (!flag_of(node, "keyframe", true)) animal.origin = Origin::carried;

  const std::string_view kind = node.name();
  const double rotation = number_of(node, "rotation", 0);
  if (kind == "polygon") {
    animal.polygons = {to_points(numbers_of(node, "points"))};
  } else if (kind == "points") {
    animal.clicks = positive_clicks(to_points(numbers_of(node, "points")));
  } else if (kind == "ellipse") {
    animal.polygons = {
        ellipse_ring(point_of(node, "cx", "cy"), point_of(node, "rx", "ry"), rotation)};
  } else if (kind == "box") {
    const cv::Rect2f box(point_of(node, "xtl", "ytl"), point_of(node, "xbr", "ybr"));
    animal.box = box_round(turned_box(box, (box.tl() + box.br()) / 2, rotation));
  } else {
    const cv::Rect box(cv::Point(point_of(node, "left", "top")),
                       size_of(text_of(node, "width"), text_of(node, "height")));
    animal.mask = from_runs(to_run_lengths(numbers_of(node, "rle")), box, image.size);
  }
  return animal;
}

StoredImage stored_image(ImageInfo info, const Xml& xml, std::vector<Shape> shapes) {
  return {std::move(info), [xml, shapes = std::move(shapes)](AnnotatedImage& image) {
            std::vector<int> ids(shapes.size());
            std::ranges::transform(shapes, ids.begin(), &Shape::id);
            check_shape_ids(ids);
            for (const Shape& shape : shapes) image.add(read_shape(shape, image));
          }};
}

void read_images(const Xml& xml, Labels& labels, AnnotationSet& set) {
  const auto images = xml->document_element().children("image");
  // Points in a group are parts of its animal, whatever their label.
  const auto kind = [](Node node) {
    return std::string_view(node.name()) == "points" ? std::nullopt : std::optional(label_of(node));
  };
  Identities groups;
  for (const Node image : images) {
    for (const Node node : shapes_in(image)) {
      labels.note(label_of(node));
      groups.note(group_of(node), kind(node));
    }
  }
  groups.settle();
  for (const Node image : images) {
    std::vector<Shape> shapes;
    for (const Node node : shapes_in(image)) {
      shapes.push_back({node, node, groups.id(group_of(node), kind(node))});
    }
    const ImageInfo info{.name = safe_name(text_of(image, "name")),
                         .size = size_of(text_of(image, "width"), text_of(image, "height"))};
    set.images.push_back(stored_image(info, xml, std::move(shapes)));
  }
}

void read_tracks(const Xml& xml, Labels& labels, AnnotationSet& set) {
  const Node root = xml->document_element();
  const auto number = [](Node track) { return whole_number(number_of(track, "id"), "id") + 1; };
  const auto step = root.select_node("meta/*/frame_filter").node().text().get();
  const std::vector<std::string_view> filter = split(step, "=");
  const double frame_step = filter.size() == 2 ? parse_number(filter[1], "frame_filter") : 1;
  const auto is_plain = [&](Node track) {
    // An export for video turns each plain shape into a track that ends on the next frame, if there
    // is one.
    const std::vector<Node> shapes = shapes_in(track);
    if (shapes.size() == 1) return group_of(track) > 0;
    return shapes.size() == 2 && flag_of(shapes[1], "outside", false) &&
           number_of(shapes[1], "frame") - number_of(shapes[0], "frame") <= frame_step;
  };

  Identities ids;
  std::set<std::string_view> tasks;
  for (const Node track : root.children("track")) {
    tasks.insert(text_of(track, "task_id"));
    labels.note(label_of(track));
    // Groups go under their label, so that none shares an id with a track of the same number.
    is_plain(track) ? ids.note(group_of(track), "group " + label_of(track))
                    : ids.note(number(track), "");
  }
  if (tasks.size() > 1)
    throw InputError("It holds the tracks of several tasks: export one of them");
  ids.settle();

  std::map<int, std::vector<Shape>> frames;
  for (const Node track : root.children("track")) {
    const bool plain = is_plain(track);
    const int id =
        plain ? ids.id(group_of(track), "group " + label_of(track)) : ids.id(number(track), "");
    for (const Node node : shapes_in(track)) {
      const bool outside = flag_of(node, "outside", false);
      if (outside && (plain || !flag_of(node, "keyframe", true))) continue;
      frames[to_frame(number_of(node, "frame"))].push_back({node, track, id});
    }
  }
  const Node stated = root.select_node("meta//original_size").node();
  const cv::Size size = size_of(stated.child_value("width"), stated.child_value("height"));
  for (auto& [frame, shapes] : frames) {
    set.images.push_back(stored_image({.frame = frame, .size = size}, xml, std::move(shapes)));
  }
  set.tracks = true;
}

Xml parse_xml(std::string_view bytes) {
  const auto xml = std::make_shared<pugi::xml_document>();
  const pugi::xml_parse_result result = xml->load_buffer(bytes.data(), bytes.size());
  if (result.encoding == pugi::encoding_utf8) as_utf8(bytes);
  if (!result) {
    throw InputError("Malformed XML at line {}: {}",
                     1 + std::ranges::count(bytes.substr(0, result.offset), '\n'),
                     result.description());
  }
  return xml;
}

}  // namespace

AnnotationSet read_cvat_xml(std::string_view bytes) {
  const Xml xml = parse_xml(bytes);
  const Node root = xml->document_element();
  if (std::string_view(root.name()) != "annotations") {
    throw InputError("This is not CVAT's XML: it opens with <{:.40}>, not <annotations>",
                     root.name());
  }
  Labels labels;
  for (const auto& name : root.select_nodes("meta/*/labels/label/name")) {
    labels.note(name.node().text().get());
  }
  AnnotationSet set;
  if (root.child("track") && root.child("image")) {
    throw InputError("It holds both tracks and images: export it for video or for images");
  }
  root.child("track") ? read_tracks(xml, labels, set) : read_images(xml, labels, set);
  set.labels = labels.names();
  return set;
}

}  // namespace herdmask
