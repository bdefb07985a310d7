#include "inference/inference.h"

#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include "common/timed.h"
#include "jobs/examples.h"

/// LLVM's and Intel's OpenMP have it. GNU's spins only briefly anyway.
extern "C" [[gnu::weak]] void kmp_set_blocktime(int milliseconds);

namespace herdmask {
namespace {

using http::Priority;
using Stage = Inference::Status::Stage;

std::optional<Finder> finder_for(const std::shared_ptr<const Model>& model,
                                 const std::filesystem::path& file) {
  try {
    return load_finder(model, file);
  } catch (const InputError&) {
    if (!file.empty()) throw;
    return {};  // It still answers clicks.
  }
}

}  // namespace

void yield_to_clicks() {
#ifdef __linux__  // Elsewhere the whole process has one priority.
  setpriority(PRIO_PROCESS, 0, 15);
#endif
}

http::Response with_engine_time(http::Response response, Milliseconds engine_time) {
  response.headers["server-timing"] = fmt::format("engine;dur={:.2f}", engine_time.count());
  return response;
}

Inference::Inference(Loader load, const SegmenterOptions& options,
                     std::filesystem::path finder_file)
    : load_(std::move(load)), options_(options), finder_file_(std::move(finder_file)) {}

void Inference::start() {
  networks_.post(Priority::click, [this] {
    // Its helpers would spin for 200 ms after each click, and keep learning off the processors.
    if (kmp_set_blocktime != nullptr) kmp_set_blocktime(10);
    try {
      auto segmenter = std::make_unique<Segmenter>(load_(), options_);
      auto finder = finder_for(segmenter->model(), finder_file_);
      const std::lock_guard lock(mutex_);
      status_ = {Stage::ready, segmenter->model()->version(), std::move(finder)};
      segmenter_ = std::move(segmenter);
    } catch (const std::exception& error) {
      spdlog::error("The model did not load: {}", error.what());
      const std::lock_guard lock(mutex_);
      status_.stage = Stage::failed;
      failure_ = error.what();
    }
    changed_.notify_all();
  });
}

Inference::Status Inference::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

void Inference::await_model(Milliseconds patience) {
  std::unique_lock lock(mutex_);
  if (status_.stage == Stage::failed && !stopping_) {
    status_.stage = Stage::loading;
    start();
  }
  changed_.wait_for(lock, patience, [&] { return status_.stage != Stage::loading || stopping_; });
  if (status_.stage == Stage::failed) {
    throw http::StatusError(503, "The model did not load: {}", failure_);
  }
}

Segmenter& Inference::segmenter() {
  await_model(std::chrono::seconds(15));
  const std::lock_guard lock(mutex_);
  if (!segmenter_) throw http::StatusError(503, "The model is still downloading: try again soon");
  return *segmenter_;
}

std::shared_ptr<const Model> Inference::model() { return segmenter().model(); }

Finder Inference::finder() {
  const auto loaded = model();
  const std::optional<Finder> ready = status().finder;
  return ready ? *ready : Finder(loaded);  // Which throws the reason.
}

std::shared_ptr<const Embedding> Inference::cached(ContentKey key) {
  return segmenter().cached(key);
}

Outline Inference::outline(const Picture& picture,
                           const std::function<Prompt(cv::Size)>& prompt_for,
                           const Adaptation& adaptation) {
  Segmenter& engine = segmenter();
  Milliseconds engine_time{};
  const auto checked_prompt = [&](cv::Size size) {
    Prompt prompt = prompt_for(size);
    prompt.check(size);
    return prompt;
  };

  auto embedding = picture.embedding ? picture.embedding : engine.cached(picture.key);
  if (!embedding) {
    embedding = decoder_.run(Priority::encode, [&] {
      if (auto meanwhile = engine.cached(picture.key)) return meanwhile;
      const Image image = picture.decode();
      checked_prompt(image.size());
      const auto embed = [&] { return engine.embed(picture.key, [&] { return Image(image); }); };
      return networks_.run(Priority::encode, [&] { return timed(engine_time, embed); });
    });
  }
  const Prompt prompt = checked_prompt(image_size(*embedding));
  const auto answer = [&] {
    Outline outline{
        (adaptation.segmenter ? *adaptation.segmenter : engine).segment(*embedding, prompt)};
    if (adaptation.finder && !outline.mask.empty()) {
      outline.label = adaptation.finder->label_of(*embedding, outline.mask);
    }
    return outline;
  };
  Outline result = networks_.run(Priority::click, [&] { return timed(engine_time, answer); });
  result.engine_time = engine_time;
  return result;
}

Found Inference::find(const Picture& picture, const Finder& finder, std::span<const Mask> known) {
  Segmenter& engine = segmenter();
  return decoder_.run(Priority::warm_up, [&] {
    Found found;
    // Clicks that arrive meanwhile go in between these two steps.
    const auto step = [&](const auto& work) {
      return networks_.run(Priority::warm_up, [&] { return timed(found.engine_time, work); });
    };
    const Image pixels = engine.cached(picture.key) ? Image() : picture.decode();
    const LazyImage image{picture.key, [&] { return pixels.empty() ? picture.decode() : pixels; }};
    step([&] { return engine.embed(image.key, image.load); });
    const Progress give_way = [this](auto...) { between_steps(); };
    static_cast<Findings&>(found) =
        step([&] { return finder.find(engine, image, known, give_way); });
    return found;
  });
}

void Inference::warm(std::function<Picture()> fetch) {
  warmer_.post(Priority::warm_up, [this, fetch = std::move(fetch)] {
    try {
      if (stopping()) return;
      const Picture picture = fetch();
      if (picture.embedding || cached(picture.key)) return;
      const Image image = picture.decode();
      run(Priority::warm_up,
          [&](Segmenter& engine) { engine.embed(picture.key, [&] { return Image(image); }); });
      spdlog::info("Prepared a {}x{} image for clicks", image.cols, image.rows);
    } catch (const std::exception& error) {
      spdlog::warn("Could not prepare an image for clicks: {}", http::printable(error.what()));
    }
  });
}

void Inference::run(Priority priority, const std::function<void(Segmenter&)>& work) {
  Segmenter& engine = segmenter();
  networks_.run(priority, [&] { work(engine); });
}

void Inference::run_on(const Picture& picture,
                       const std::function<void(Segmenter&, const Image&)>& work) {
  Segmenter& engine = segmenter();
  decoder_.run(Priority::encode, [&] {
    const Image image = picture.decode();
    networks_.run(Priority::encode, [&] { work(engine, image); });
  });
}

void Inference::between_steps() {
  networks_.give_way();
  if (stopping()) throw Cancelled("The server is stopping");
}

void Inference::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
}

bool Inference::stopping() const {
  const std::lock_guard lock(mutex_);
  return stopping_;
}

}  // namespace herdmask
