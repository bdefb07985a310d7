#include "engine/tracking_state.h"

#include <ATen/ops/from_blob.h>
#include <nlohmann/json.hpp>

#include "common/error.h"
#include "nets/weights.h"

namespace herdmask {
namespace {

using nlohmann::json;

constexpr int format_version = 2;

// A checkpoint is a safetensors file. Its metadata holds the state as JSON, with the name of a
// tensor in place of each array. visit() lists the fields once, for both directions.

class Writer {
 public:
  TensorFile file;

  template <class Value>
  void operator()(json& at, const Value& value) {
    at = value;
  }
  void operator()(json& at, const cv::Rect2f& box) { at = {box.x, box.y, box.width, box.height}; }
  void operator()(json& at, const cv::Point2f& point) { at = {point.x, point.y}; }
  void operator()(json& at, const Tensor& tensor) {
    const std::string name = std::to_string(file.tensors.size());
    file.tensors[name] = tensor;
    at = name;
  }
  void operator()(json& at, const std::string& bytes) {
    if (bytes.empty()) return;
    (*this)(at, at::from_blob(const_cast<char*>(bytes.data()), {std::ssize(bytes)}, at::kByte));
  }
  template <class Pixel>
  void operator()(json& at, const cv::Mat_<Pixel>& map) {
    if (map.empty()) return;
    using Channel = typename cv::DataType<Pixel>::channel_type;
    const cv::Mat plain = map.isContinuous() ? map : map.clone();
    (*this)(at, at::from_blob(plain.data, {map.rows, map.cols, map.channels()},
                              c10::CppTypeToScalarType<Channel>::value)
                    .clone());
  }
  template <class Value, class Visit>
  void each(json& at, const std::deque<Value>& list, const Visit& visit) {
    at = json::array();
    for (const Value& value : list) visit(at.emplace_back(), value);
  }
  template <class Value, class Visit>
  void each(json& at, const std::map<int, Value>& by_id, const Visit& visit) {
    at = json::object();
    for (const auto& [id, value] : by_id) visit(at[std::to_string(id)], value);
  }
};

class Reader {
 public:
  const TensorFile& file;
  at::Device device;

  template <class Value>
  void operator()(json& at, Value& value) {
    at.get_to(value);
  }
  void operator()(json& at, cv::Rect2f& box) {
    box = cv::Rect2f(at.at(0), at.at(1), at.at(2), at.at(3));
  }
  void operator()(json& at, cv::Point2f& point) { point = cv::Point2f(at.at(0), at.at(1)); }
  void operator()(json& at, Tensor& tensor) { tensor = file.tensors.at(at).to(device); }
  void operator()(json& at, std::string& bytes) {
    if (at.is_null()) return;
    const Tensor& tensor = file.tensors.at(at);
    bytes.assign(static_cast<const char*>(tensor.data_ptr()), tensor.nbytes());
  }
  template <class Pixel>
  void operator()(json& at, cv::Mat_<Pixel>& map) {
    if (at.is_null()) return;
    const Tensor& tensor = file.tensors.at(at);
    TORCH_CHECK(tensor.size(2) * tensor.itemsize() == sizeof(Pixel));
    map = cv::Mat_<Pixel>(tensor.size(0), tensor.size(1), static_cast<Pixel*>(tensor.data_ptr()))
              .clone();
  }
  template <class Value, class Visit>
  void each(json& at, std::deque<Value>& list, const Visit& visit) {
    for (json& entry : at) visit(entry, list.emplace_back());
  }
  template <class Value, class Visit>
  void each(json& at, std::map<int, Value>& by_id, const Visit& visit) {
    for (const auto& entry : at.items()) visit(entry.value(), by_id[std::stoi(entry.key())]);
  }
};

template <class Archive, class State>
void visit(Archive& io, json& root, State& state) {
  const auto frame = [&](json& at, auto& value) {
    io(at["area"], value.area);
    io(at["values"], value.values);
  };
  const auto pointer = [&](json& at, auto& value) {
    io(at["step"], value.step);
    io(at["values"], value.values);
  };
  io.each(root["tracks"], state.tracks, [&](json& at, auto& track) {
    io(at["status"], track.course.status);
    io(at["box"], track.course.box);
    io(at["size"], track.course.size);
    io(at["area"], track.course.area);
    io(at["full_area"], track.course.full_area);
    io(at["velocity"], track.course.velocity);
    io(at["frames_unseen"], track.course.frames_unseen);
    io(at["rival"], track.course.rival);
    io(at["rivals_seen"], track.course.rivals_seen);
    io(at["step"], track.memory.step);
    io.each(at["labelled"], track.memory.labelled, frame);
    io.each(at["recent"], track.memory.recent, frame);
    io.each(at["labelled_pointers"], track.memory.labelled_pointers, pointer);
    io.each(at["recent_pointers"], track.memory.recent_pointers, pointer);
  });
  io.each(root["shapes"], state.shapes, [&](json& at, auto& shape) {
    io(at["logits"], shape.map.logits);
    io(at["logits_area"], shape.map.area);
    io(at["box"], shape.box);
    io(at["area"], shape.area);
    io(at["score"], shape.score);
    io(at["origin"], shape.origin);
  });
  io(root["grey"], state.grey);
  io(root["scene_edges"], state.scene.edges);
  io(root["usual_likeness"], state.scene.usual_likeness);
  io(root["spacing"], state.spacing);
  io(root["frames_since_search"], state.frames_since_search);
}

/// Format 1 lacks these. Its tracks carry on, and the head learns from their next sure frame.
template <class Archive, class State>
void visit_loop(Archive& io, json& root, State& state) {
  const auto plain = [&](json& at, auto& value) { io(at, value); };
  const auto lesson = [&](json& at, auto& value) {
    io(at["ids"], value.ids);
    io(at["picture"], value.picture);
    io.each(at["maps"], value.maps, plain);
    io(at["others_are_background"], value.others_are_background);
  };
  io(root["frames"], state.frames);
  io(root["head"], state.schooling.head);
  io.each(root["labelled_lessons"], state.schooling.labelled, lesson);
  io(root["labels_are_new"], state.schooling.labels_are_new);
  io.each(root["pseudo_lessons"], state.schooling.pseudo, lesson);
  io(root["next_lesson"], state.schooling.next_lesson);
  io(root["next_retraining"], state.schooling.next_retraining);
  io(root["animal_size"], state.schooling.animal_size);
  io(root["last_survey"], state.watch.last_survey);
  io(root["finding"], state.watch.finding);
  io(root["newcomers"], state.watch.newcomers);
  io.each(root["strangers"], state.watch.strangers, plain);
}

}  // namespace

std::string TrackingState::serialize() const {
  Writer writer;
  json root;
  visit(writer, root, *this);
  visit_loop(writer, root["loop"], *this);
  writer.file.metadata = {{"version", std::to_string(format_version)}, {"state", root.dump()}};
  return writer.file.serialize();
}

TrackingState TrackingState::parse(std::string_view bytes, at::Device device) {
  const TensorFile file = TensorFile::parse(bytes, "The tracking checkpoint");
  int version = 0;
  try {
    version = std::stoi(file.metadata.at("version"));
    if (version <= format_version) {
      json root = json::parse(file.metadata.at("state"));
      Reader reader{file, device};
      TrackingState state;
      visit(reader, root, state);
      if (version > 1) visit_loop(reader, root["loop"], state);
      return state;
    }
  } catch (const std::exception&) {
    throw InputError("The tracking checkpoint is damaged");
  }
  throw InputError(
      "The tracking checkpoint has format {}, and this herdmask reads up to {}: upgrade it",
      version, format_version);
}

}  // namespace herdmask
