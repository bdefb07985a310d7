#pragma once

#include <span>
#include <string>
#include <vector>

#include "annotator/clip.h"
#include "formats/json.h"

// The JSON that page/api.js has the types of.

namespace herdmask::annotator {

Json rings_json(const std::vector<Ring>& rings);
/// An animal that has only a box gets that as its ring.
Json animal_json(const AnnotatedAnimal& animal);
Json content_json(const Sheet::Content& content);
Json timeline_json(const Timeline& timeline);
Json item_json(const Item& item);

// These throw InputError for what is not of that form.

std::vector<Ring> rings_from(const Json& list);
std::vector<EditedAnimal> animals_from(const Json& list);
Prompt prompt_from(const Json& object, cv::Size size);

}  // namespace herdmask::annotator
