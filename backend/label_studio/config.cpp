#include "label_studio/config.h"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <tuple>

#include <pugixml.hpp>

#include "common/limits.h"
#include "formats/text.h"
#include "http/message.h"

namespace herdmask::label_studio {
namespace {

using http::JsonView;

constexpr std::size_t most_config_bytes = 8 << 20;
constexpr std::size_t longest_attribute = 4096;
constexpr std::string_view no_output =
    "The labelling config has no PolygonLabels, BrushLabels or RectangleLabels";

bool takes_outlines(const Control& control) {
  const std::string_view shape = control.shape();
  return shape == "polygon" || shape == "brush" || shape == "rectangle";
}

/// The editor ignores case in the names of tags and attributes.
std::string attribute(const pugi::xml_node& node, std::string_view name) {
  for (const pugi::xml_attribute& candidate : node.attributes()) {
    if (lower_case(candidate.name()) == name) return candidate.value();
  }
  return {};
}

std::vector<std::string> comma_list(std::string_view text) {
  const auto parts = split(text, ",");
  return {parts.begin(), parts.end()};
}

Label make_label(const std::string& value, const std::string& alias, std::string_view also = {}) {
  Label label{alias.empty() ? value : alias, comma_list(lower_case(also))};
  label.names.push_back(lower_case(value));
  label.names.push_back(lower_case(label.stored));
  return label;
}

/// `control` is the index of the nearest enclosing control.
void read_tags(const pugi::xml_node& parent, Config& config, std::optional<std::size_t> control,
               int depth) {
  if (depth > limits::json_depth) {
    throw LimitError("The labelling config is nested past {} levels", limits::json_depth);
  }
  for (const pugi::xml_node& node : parent.children()) {
    const std::string type = lower_case(node.name());
    const std::string name = attribute(node, "name");
    const std::string value = attribute(node, "value");
    auto enclosing = control;
    if (const std::string to_name = attribute(node, "toname"); !to_name.empty()) {
      enclosing = config.controls.size();
      config.controls.push_back({.type = type,
                                 .name = name,
                                 .objects = comma_list(to_name),
                                 .smart_only = lower_case(attribute(node, "smartonly")) == "true",
                                 .model_skip = lower_case(attribute(node, "model_skip")) == "true",
                                 .more_labels = value});
    } else if (type == "label" && control) {
      config.controls[*control].labels.push_back(
          make_label(value, attribute(node, "alias"), attribute(node, "predicted_values")));
    } else if (type == "image" || type == "video") {
      const std::string list = attribute(node, "valuelist");
      config.objects.push_back(
          {type, name, list.empty() ? value : list, !list.empty(), attribute(node, "framerate")});
    }
    read_tags(node, config, enclosing, depth + 1);
  }
}

template <class Tag, class Test>
const Tag* first(const std::vector<Tag>& tags, const Test& test) {
  const auto found = std::ranges::find_if(tags, test);
  return found == tags.end() ? nullptr : &*found;
}

JsonView step_into(const JsonView& value, std::string_view step) {
  if (value.is_object()) return value[step];
  std::size_t index = 0;
  const bool numbered = std::from_chars(step.begin(), step.end(), index).ptr == step.end();
  const auto elements = value.is_array() && numbered ? value.elements() : std::vector<JsonView>();
  return index < elements.size() ? elements[index] : JsonView::of("null");
}

std::vector<Label> labels_of(const Control& control, const JsonView& data) {
  std::vector<Label> labels = control.labels;
  for (const JsonView& label : look_up(control.more_labels, data).elements()) {
    labels.push_back(make_label(label["value"].string(), label["alias"].string_or("")));
  }
  return labels;
}

const Label* label_named(const std::vector<Label>& labels, const std::string& name) {
  const Label* exact = first(labels, [&](const Label& label) { return label.stored == name; });
  return exact ? exact : first(labels, [lower = lower_case(name)](const Label& label) {
    return std::ranges::contains(label.names, lower);
  });
}

}  // namespace

bool Control::draws_on(std::string_view object) const {
  return std::ranges::contains(objects, object);
}

std::string_view Control::shape() const {
  return std::string_view(type).substr(0, type.find("labels"));
}

Config Config::parse(std::string_view xml) {
  if (xml.size() > most_config_bytes) {
    throw LimitError("The labelling config is past the limit of {} MiB", most_config_bytes >> 20);
  }
  pugi::xml_document document;
  const pugi::xml_parse_result result =
      document.load_buffer(xml.data(), xml.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!result) throw InputError("The labelling config is not XML: {}", result.description());
  Config config;
  read_tags(document, config, std::nullopt, 0);
  return config;
}

const Object* Config::object(std::string_view name) const {
  return first(objects, [&](const Object& tag) { return tag.name == name; });
}

const Object* Config::first_object_of(std::string_view type) const {
  return first(objects, [&](const Object& tag) { return tag.type == type; });
}

const Control* Config::control(std::string_view name) const {
  return first(controls, [&](const Control& tag) { return tag.name == name; });
}

const Control* Config::first_control_of(std::string_view type, std::string_view object) const {
  return first(controls,
               [&](const Control& tag) { return tag.type == type && tag.draws_on(object); });
}

void Config::check_usable() const {
  const auto takes_results = [](const Control& tag) {
    return takes_outlines(tag) || tag.type == "videorectangle";
  };
  if (objects.empty() || first(controls, takes_results)) return;
  throw InputError("{}, or VideoRectangle for video", no_output);
}

const Control& Config::output_for(std::string_view object, std::string_view prompt_control) const {
  auto candidates = controls | std::views::filter([&](const Control& tag) {
                      return tag.draws_on(object) && takes_outlines(tag);
                    });
  const auto best = std::ranges::min_element(candidates, {}, [&](const Control& tag) {
    return std::tuple(tag.smart_only, tag.shape() == "rectangle", tag.name == prompt_control);
  });
  if (best == candidates.end()) {
    throw InputError("{}", no_output);
  }
  return *best;
}

const Control* Config::labels_for(const Control& output, std::string_view object) const {
  return output.has_labels() ? &output : first_control_of("labels", object);
}

JsonView look_up(std::string_view attribute, const JsonView& data) {
  if (!attribute.starts_with('$') || attribute.size() > longest_attribute) {
    return JsonView::of("null");
  }
  const std::string_view path = attribute.substr(1);
  JsonView value = data[path];
  if (value.is_null()) value = data["$undefined$"];  // A bare uploaded file.
  if (!value.is_null()) return value;
  value = data;
  for (const std::string_view step : split(path, ".[]")) value = step_into(value, step);
  return value;
}

std::string fill_in(std::string_view attribute, const JsonView& data) {
  const auto as_text = [](const JsonView& value) {
    return value.is_number() ? std::string(value.text()) : value.string_or("");
  };
  if (const JsonView whole = look_up(attribute, data); !whole.is_null()) return as_text(whole);

  constexpr std::string_view in_a_key =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.[]";
  std::string text;
  for (std::size_t dollar = 0; (dollar = attribute.find('$')) != std::string_view::npos;) {
    const auto end = std::min(attribute.find_first_not_of(in_a_key, dollar + 1), attribute.size());
    text += attribute.substr(0, dollar);
    text += as_text(look_up(attribute.substr(dollar, end - dollar), data));
    attribute.remove_prefix(end);
    if (text.size() > most_config_bytes) throw LimitError("The task's address is too long");
  }
  return text.append(attribute);
}

std::string address_of(const Object& object, int page, const JsonView& data) {
  const std::string attribute =
      object.is_list ? fmt::format("{}[{}]", object.value, page) : object.value;
  std::string address = fill_in(attribute, data);
  if (address.empty()) throw InputError("The task's data has nothing for {}", attribute);
  return address;
}

std::optional<std::string> find_label(const Control& control, const std::string& name,
                                      const JsonView& data) {
  const std::vector<Label> labels = labels_of(control, data);
  const Label* match = label_named(labels, name);
  return match ? std::optional(match->stored) : std::nullopt;
}

std::optional<std::string> choose_label(const Control& control,
                                        const std::vector<std::string>& wanted,
                                        const JsonView& data) {
  const std::vector<Label> labels = labels_of(control, data);
  if (labels.empty()) return std::nullopt;
  for (const std::string& name : wanted) {
    if (const Label* match = label_named(labels, name)) return match->stored;
  }
  return labels.front().stored;
}

}  // namespace herdmask::label_studio
