#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "http/json_view.h"

namespace herdmask::label_studio {

struct Label {
  /// As results hold it: the alias if there is one, else the value.
  std::string stored;
  /// Every name that it goes by, in lower case.
  std::vector<std::string> names;
};

/// A tag that shows data, such as Image or Video.
struct Object {
  std::string type;  ///< The tag's name, in lower case.
  std::string name;
  std::string value;  ///< Usually `$key`.
  bool is_list = false;
  std::string frame_rate;
};

/// A tag that makes regions, such as PolygonLabels or KeyPoint.
struct Control {
  std::string type;  ///< The tag's name, in lower case.
  std::string name;
  std::vector<std::string> objects;
  bool smart_only = false;
  bool model_skip = false;  ///< Tasks are not to be labelled ahead of the annotator.
  std::vector<Label> labels;
  std::string more_labels;  ///< `$key` of the labels that each task brings.

  [[nodiscard]] bool draws_on(std::string_view object) const;
  [[nodiscard]] bool has_labels() const { return type.ends_with("labels"); }
  /// "polygon" for both Polygon and PolygonLabels.
  [[nodiscard]] std::string_view shape() const;
};

/// A project's labelling config.
struct Config {
  /// Throws InputError if it is not XML.
  static Config parse(std::string_view xml);

  std::vector<Object> objects;
  std::vector<Control> controls;

  [[nodiscard]] const Object* object(std::string_view name) const;
  [[nodiscard]] const Object* first_object_of(std::string_view type) const;
  [[nodiscard]] const Control* control(std::string_view name) const;
  [[nodiscard]] const Control* first_control_of(std::string_view type,
                                                std::string_view object) const;

  /// Throws InputError if it shows images or video but has nowhere for our results to go.
  void check_usable() const;

  /// Where an outline on this image goes: to the first polygon or brush control that is not just
  /// for prompts, else to a rectangle. Throws InputError if there is none.
  [[nodiscard]] const Control& output_for(std::string_view object,
                                          std::string_view prompt_control = {}) const;
  /// The control that names the regions of `output`: itself, a separate Labels, or none.
  [[nodiscard]] const Control* labels_for(const Control& output, std::string_view object) const;
};

/// The task's data that an attribute such as `$image`, `$cam.left` or `$frames[0]` names.
/// Null if the attribute is anything else, or the task lacks it.
http::JsonView look_up(std::string_view attribute, const http::JsonView& data);

/// The attribute's text with the task's data put in for each `$key`.
std::string fill_in(std::string_view attribute, const http::JsonView& data);

/// The address of the object's image or video in this task. Throws InputError if there is none.
std::string address_of(const Object& object, int page, const http::JsonView& data);

/// The control's label that goes by this name, as results hold it.
std::optional<std::string> find_label(const Control& control, const std::string& name,
                                      const http::JsonView& data);

/// The control's label that goes by one of `wanted`, or else its first; nothing if it has none.
std::optional<std::string> choose_label(const Control& control,
                                        const std::vector<std::string>& wanted,
                                        const http::JsonView& data);

}  // namespace herdmask::label_studio
