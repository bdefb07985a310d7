#include "annotator/suggester.h"

#include <algorithm>

#include <spdlog/spdlog.h>

namespace herdmask::annotator {
namespace {

namespace fs = std::filesystem;

/// A person is waiting, and each example that is not cached costs a pass of the encoder.
constexpr std::size_t most_examples = 8;

LazyImage lazy(const Picture& picture) { return {picture.key, picture.decode}; }

}  // namespace

std::vector<Subject> Suggester::labelled_like(const Subject& subject) const {
  std::vector<std::pair<std::int64_t, Subject>> others;  // The lowest is the most useful.
  if (subject.clip) {
    for (const int frame : subject.clip->timeline().labelled) {
      if (frame == subject.frame) continue;
      others.emplace_back(std::abs(frame - subject.frame),
                          Subject{subject.item, subject.clip, frame});
    }
  } else {
    Folder& folder = workspace_.folder();
    for (Item& item : folder.list()) {
      if (item.video || !item.labelled || item.key == subject.item.key) continue;
      std::error_code ignored;
      const auto saved = fs::last_write_time(folder.root() / item.labels, ignored);
      others.emplace_back(~saved.time_since_epoch().count(), Subject{std::move(item)});
    }
  }
  std::ranges::stable_sort(others, {}, [](const auto& other) { return other.first; });
  std::vector<Subject> subjects{subject};
  for (auto& [rank, other] : others) subjects.push_back(std::move(other));
  return subjects;
}

int Suggester::learn(const Subject& subject) {
  const std::lock_guard lock(learning_);
  progress_ = 0;
  std::vector<Example> examples;
  std::vector<std::string> sources;
  for (const Subject& labelled : labelled_like(subject)) {
    if (examples.size() == most_examples) break;
    try {
      const Sheet sheet = workspace_.sheet(labelled);
      const Sheet::Content content = sheet.read();
      Example example{sheet.image().name, lazy(workspace_.picture(labelled))};
      for (const EditedAnimal& animal : content.animals) {
        if (!animal.mask.empty()) example.animals.push_back({animal.mask, animal.label});
      }
      if (example.animals.empty()) continue;
      sources.push_back(example.image.key.then(content.revision).hex());
      examples.push_back(std::move(example));
    } catch (const Error& error) {
      spdlog::warn("Not learning from {}", http::printable(error.what()));
    }
  }
  std::ranges::sort(sources);
  ContentKey key;
  for (const std::string& source : sources) key = key.then(source);

  const auto progress = [&](std::string_view, std::int64_t done, std::int64_t total) {
    if (total > 0) progress_ = static_cast<double>(done) / static_cast<double>(total);
    inference_.between_steps();
  };
  if (key != learned_from_) {
    Finder finder = inference_.finder();
    inference_.run(http::Priority::long_job, [&](Segmenter& engine) {
      if (!examples.empty()) finder = finder.learn(engine, examples, {.progress = progress});
    });
    const std::lock_guard taking(mutex_);
    learned_ = finder;
    learned_from_ = key;
  }
  return static_cast<int>(examples.size());
}

std::vector<FoundAnimal> Suggester::find(const Subject& subject, std::span<const Mask> known) {
  std::unique_lock lock(mutex_);
  const std::optional<Finder> learned = learned_;
  lock.unlock();
  const Finder finder = learned ? *learned : inference_.finder();
  return inference_.find(workspace_.picture(subject), finder, known).animals;
}

}  // namespace herdmask::annotator
