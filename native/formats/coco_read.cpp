#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "formats/coco_rle.h"
#include "formats/names.h"
#include "formats/readers.h"
#include "formats/shapes.h"
#include "formats/text.h"
#include "geometry/id_map.h"
#include "geometry/image_limit.h"

namespace herdmask {
namespace {

/// An id as a key, the same whether it is written 7, 7.0 or "7".
std::string key_at(const Json& object, std::string_view key) {
  const Json& id = member(object, key);
  return id.is_number_float() ? std::to_string(as_integer(id, key)) : as_text(id, key);
}

/// The animal's identity, or -1. CVAT keeps it among the attributes, and counts from 0.
std::int64_t identity_of(const Json& annotation) {
  for (const char* key : {"track_id", "animal_id"}) {
    if (find_member(annotation, key) != nullptr) return integer_at(annotation, key);
  }
  const Json* attributes = find_member(annotation, "attributes");
  const bool tracked = attributes != nullptr && find_member(*attributes, "track_id") != nullptr;
  return tracked ? integer_at(*attributes, "track_id") + 1 : -1;
}

Mask read_run_lengths(const Json& segmentation, AnnotatedImage& image) {
  const std::vector<double> size = numbers_at(segmentation, "size");
  if (size.size() == 2) {
    image.expect_size(
        check_image_size(whole_number(size[1], "size"), whole_number(size[0], "size")));
  }
  const Json& counts = member(segmentation, "counts");
  if (counts.is_string()) return from_coco_string(counts.get_ref<const std::string&>(), image.size);
  return from_coco_runs(to_run_lengths(as_numbers(counts, "counts")), image.size);
}

void read_shape(const Json& annotation, AnnotatedImage& image, AnnotatedAnimal& animal) {
  const Json* segmentation = find_member(annotation, "segmentation");
  if (segmentation != nullptr && segmentation->is_object() && !segmentation->empty()) {
    animal.mask = read_run_lengths(*segmentation, image);
  } else if (segmentation != nullptr && !segmentation->empty()) {
    const Json& rings = as_list(*segmentation, "segmentation");
    for (const Json& ring : rings[0].is_array() ? rings : Json::array({rings})) {
      if (!ring.empty()) animal.polygons.push_back(to_points(as_numbers(ring, "segmentation")));
    }
  }
  if (!animal.mask.empty() || !animal.polygons.empty()) return;
  if (const Ring box = to_points(numbers_at(annotation, "bbox")); box.size() == 2) {
    if (box[1].x > 0 && box[1].y > 0) animal.box = cv::Rect2f(box[0], box[0] + box[1]);
  }
  const std::vector<double> points = numbers_at(annotation, "keypoints");
  for (std::size_t i = 0; i + 2 < points.size(); i += 3) {
    constexpr int visible = 2;
    if (points[i + 2] == visible) animal.clicks.push_back({to_point(points[i], points[i + 1])});
  }
}

/// What all of a file's images need for drawing.
struct Index {
  void draw(const std::vector<const Json*>& annotations, AnnotatedImage& image) const {
    std::vector<int> ids;
    for (const Json* annotation : annotations) {
      if (!is_crowd(*annotation)) ids.push_back(identities.id(identity_of(*annotation)));
    }
    check_shape_ids(ids);
    AnnotatedImage crowds{{.size = image.size}};
    for (const Json* annotation : annotations) {
      AnnotatedAnimal animal{{identities.id(identity_of(*annotation))}, label_of(*annotation)};
      read_shape(*annotation, image, animal);
      if (find_member(*annotation, "score") != nullptr) {
        animal.score = to_score(number_at(*annotation, "score"));
        if (animal.score < 1) animal.origin = Origin::computed;
      }
      const Json* attributes = find_member(*annotation, "attributes");
      if (attributes != nullptr && !flag_at(*attributes, "keyframe", true)) {
        animal.origin = Origin::carried;
      }
      if (is_crowd(*annotation)) {
        animal.id = 1;
        crowds.expect_size(image.size);
        crowds.add(std::move(animal));
      } else {
        image.add(std::move(animal));
      }
    }
    if (!crowds.animals.empty()) image.ignored = crowds.animals[0].mask;
  }

  /// CVAT, which always writes attributes, and some others call every mask a crowd.
  [[nodiscard]] bool is_crowd(const Json& annotation) const {
    return flag_at(annotation, "iscrowd") && find_member(annotation, "attributes") == nullptr &&
           !all_are_crowds;
  }

  [[nodiscard]] std::string label_of(const Json& annotation) const {
    if (categories.empty() || find_member(annotation, "category_id") == nullptr) return {};
    const std::string key = key_at(annotation, "category_id");
    if (!categories.contains(key)) throw InputError("The category {} is not listed", key);
    return categories.at(key);
  }

  Document document;
  std::map<std::string, std::string> categories;
  std::map<std::string, std::vector<const Json*>> annotations_of;
  Identities identities;
  bool all_are_crowds = true;
};

ImageInfo read_info(const Json& image) {
  ImageInfo info{safe_name(text_at(image, "file_name"))};
  if (find_member(image, "width") != nullptr && number_at(image, "width") != 0) {
    info.size = check_image_size(integer_at(image, "width"), integer_at(image, "height"));
  }
  if (find_member(image, "frame_index") != nullptr) {
    info.frame = to_frame(number_at(image, "frame_index"));
  }
  return info;
}

}  // namespace

AnnotationSet read_coco(const Document& document) {
  const auto index = std::make_shared<Index>(document);
  Labels labels;
  for (const Json& category : list_at(*document, "categories")) {
    labels.note(index->categories[key_at(category, "id")] = text_at(category, "name"));
  }
  AnnotationSet set{.labels = labels.names()};
  for (const Json& image : list_at(*document, "images")) {
    const auto [entry, is_new] = index->annotations_of.try_emplace(key_at(image, "id"));
    if (!is_new) throw InputError("Two images have the id {}", entry->first);
    const auto* annotations = &entry->second;
    set.images.push_back({read_info(image), [index, annotations](AnnotatedImage& drawn) {
                            index->draw(*annotations, drawn);
                          }});
  }
  for (const Json& annotation : as_list(member(*document, "annotations"), "annotations")) {
    const std::string key = key_at(annotation, "image_id");
    const auto entry = index->annotations_of.find(key);
    if (entry == index->annotations_of.end()) throw InputError("The image {} is not listed", key);
    entry->second.push_back(&annotation);
    index->identities.note(identity_of(annotation));
    index->all_are_crowds &= flag_at(annotation, "iscrowd");
  }
  index->identities.settle();
  set.tracks = !index->identities.empty();
  return set;
}

}  // namespace herdmask
