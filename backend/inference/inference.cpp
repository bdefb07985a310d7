#include "inference/inference.h"

#include <spdlog/spdlog.h>

namespace herdmask {
namespace {

using http::Priority;
using Stage = Inference::Status::Stage;

template <class Work>
auto timed(Milliseconds& total, const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  auto result = work();
  total += std::chrono::steady_clock::now() - start;
  return result;
}

}  // namespace

http::Response with_engine_time(http::Response response, Milliseconds engine_time) {
  response.headers["server-timing"] = fmt::format("engine;dur={:.2f}", engine_time.count());
  return response;
}

Inference::Inference(Loader load, const SegmenterOptions& options)
    : load_(std::move(load)), options_(options) {}

void Inference::start() {
  networks_.post(Priority::click, [this] {
    try {
      auto segmenter = std::make_unique<Segmenter>(load_(), options_);
      const std::lock_guard lock(mutex_);
      status_ = {Stage::ready, segmenter->model()->version()};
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

std::shared_ptr<const Embedding> Inference::cached(ContentKey key) {
  return segmenter().cached(key);
}

Outline Inference::outline(const Picture& picture,
                           const std::function<Prompt(cv::Size)>& prompt_for) {
  Segmenter& engine = segmenter();
  Milliseconds engine_time{};
  const auto checked_prompt = [&](cv::Size size) {
    Prompt prompt = prompt_for(size);
    prompt.check(size);
    return prompt;
  };

  auto embedding = picture.embedding ? picture.embedding : engine.cached(picture.key);
  if (!embedding) {
    embedding = decoder_.run(Priority::click, [&] {
      if (auto meanwhile = engine.cached(picture.key)) return meanwhile;
      const Image image = picture.decode();
      checked_prompt(image.size());
      const auto embed = [&] { return engine.embed(picture.key, [&] { return Image(image); }); };
      return networks_.run(Priority::click, [&] { return timed(engine_time, embed); });
    });
  }
  const Prompt prompt = checked_prompt(image_size(*embedding));
  Segmentation result = networks_.run(Priority::click, [&] {
    return timed(engine_time, [&] { return engine.segment(*embedding, prompt); });
  });
  return {std::move(result), engine_time};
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
  decoder_.run(Priority::click, [&] {
    const Image image = picture.decode();
    networks_.run(Priority::click, [&] { work(engine, image); });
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
