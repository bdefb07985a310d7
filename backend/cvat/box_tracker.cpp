#include "cvat/box_tracker.h"

#include <map>
#include <random>

#include <nlohmann/json.hpp>

#include "common/limits.h"
#include "engine/propagator.h"
#include "formats/json.h"

namespace herdmask::cvat {
namespace {

using http::JsonView;

/// Every call saves and restores the whole state, which lessons would make many times as large.
const PropagatorOptions briefly{.learning = Learning::off};

struct Memory {
  std::string checkpoint;
  cv::Size size;

  [[nodiscard]] std::size_t bytes() const { return checkpoint.size() + sizeof *this; }
};

struct State {
  std::string memory;  ///< Empty at the start.
  int animal = 0;
  cv::Rect2f box;
};

cv::Rect2f read_box(const JsonView& list) {
  const auto corners = list.elements();
  if (corners.size() != 4) list.expected("a box of four numbers");
  return {cv::Point2f(corners[0].number(), corners[1].number()),
          cv::Point2f(corners[2].number(), corners[3].number())};
}

std::vector<State> read_states(const JsonView& call) {
  const auto shapes = call["shapes"].elements();
  const auto given = call["states"].elements();
  const std::size_t count = std::max(shapes.size(), given.size());
  if (count > limits::animals_per_frame) {
    throw LimitError("{} boxes are past the limit of {}", count, limits::animals_per_frame);
  }
  std::vector<State> states;
  for (std::size_t i = 0; i < count; ++i) {
    if (i < given.size() && !given[i].is_null()) {
      states.push_back(
          {given[i]["id"].string(), given[i]["animal"].integer(), read_box(given[i]["box"])});
    } else {
      states.push_back({.box = read_box(i < shapes.size() ? shapes[i] : call["shapes"])});
    }
  }
  return states;
}

std::string unguessable_name() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}", random(), random(), random());
}

/// Tracks one frame, moves the states on to it, and returns what to remember.
Memory step(Propagator& propagator, FrameToTrack frame, const std::vector<State*>& states) {
  const cv::Size size = frame.image.size();
  const TrackedFrame tracked = propagator.step(std::move(frame));
  for (const Animal& animal : tracked.animals) {
    for (State* state : states) {
      // CVAT cannot be told that an animal is gone, so its box stays where it was last seen.
      if (state->animal == animal.id && !animal.mask.empty()) state->box = animal.mask.box();
    }
  }
  return {propagator.checkpoint(), size};
}

Memory start(Segmenter& engine, const Embedding& embedding, const Image& image,
             const std::vector<State*>& states) {
  FrameToTrack frame{.image = image};
  for (State* state : states) {
    state->animal = static_cast<int>(frame.labelled.size()) + 1;
    frame.labelled.push_back({state->animal, engine.segment(embedding, {.box = state->box}).mask});
  }
  Propagator propagator(engine.model(), briefly);
  return step(propagator, std::move(frame), states);
}

}  // namespace

http::Response BoxTracker::track(const JsonView& call) {
  const Picture picture = picture_from_base64(call["image"]);
  std::vector<State> states = read_states(call);
  std::map<std::string, std::vector<State*>> groups;
  for (State& state : states) groups[state.memory].push_back(&state);
  const auto remember = [&](Memory memory, const std::vector<State*>& members) {
    const std::string name = unguessable_name();
    memories_.get<Memory>(ContentKey::of(name), [&] { return std::move(memory); });
    for (State* state : members) state->memory = name;
  };

  inference_.run_on(picture, [&](Segmenter& engine, const Image& image) {
    std::vector<State*> starting;
    for (const auto& [name, members] : groups) {
      const auto memory = memories_.find<Memory>(ContentKey::of(name));
      if (memory && memory->size == image.size()) {
        Propagator propagator(engine.model(), memory->checkpoint, briefly);
        remember(step(propagator, {.image = image}, members), members);
      } else {
        starting.insert(starting.end(), members.begin(), members.end());
      }
    }
    if (starting.empty()) return;
    for (const State* state : starting) Prompt{.box = state->box}.check(image.size());
    const auto embedding = engine.embed(picture.key, [&] { return Image(image); });
    remember(start(engine, *embedding, image, starting), starting);
  });

  Json reply = {{"shapes", Json::array()}, {"states", Json::array()}};
  for (const auto& [memory, animal, box] : states) {
    const Json corners = {box.x, box.y, box.br().x, box.br().y};
    reply["shapes"].push_back(corners);
    reply["states"].push_back({{"id", memory}, {"animal", animal}, {"box", corners}});
  }
  return http::json_response(reply.dump());
}

}  // namespace herdmask::cvat
