#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "engine/segmenter.h"
#include "http/message.h"
#include "http/work_queue.h"
#include "inference/picture.h"

namespace herdmask {

using Milliseconds = std::chrono::duration<double, std::milli>;

struct Outline : Segmentation {
  /// In the encoder and decoder alone.
  Milliseconds engine_time{};
};

/// Adds the Server-Timing header.
http::Response with_engine_time(http::Response response, Milliseconds engine_time);

/// Shares one model among all requests. The networks run on one long-lived thread, because OpenMP
/// keeps a pool for each thread that uses it. Images are decoded on another, one at a time, which
/// bounds memory and lets requests for one image share the work.
class Inference {
 public:
  using Loader = std::function<std::shared_ptr<const Model>()>;

  struct Status {
    enum class Stage { loading, ready, failed };
    Stage stage = Stage::loading;
    std::string version;  ///< The model's, once it is ready.
  };

  Inference(Loader load, const SegmenterOptions& options);

  /// Returns at once: the model loads in the background, and again on the next request if it fails.
  void start();

  [[nodiscard]] Status status() const;
  /// Waits at most this long for the model. Throws a 503 with the cause if it fails to load.
  void await_model(Milliseconds patience);
  /// Null unless the image's embedding is cached.
  std::shared_ptr<const Embedding> cached(ContentKey key);

  /// `prompt_for` is given the image's size. A prompt that does not fit is refused before the
  /// encoder runs.
  Outline outline(const Picture& picture, const std::function<Prompt(cv::Size)>& prompt_for);

  /// Fetches and embeds an image in the background, unless too many are waiting already.
  void warm(std::function<Picture()> fetch);

  /// Runs `work` on the networks' thread. Long work must call between_steps().
  void run(http::Priority priority, const std::function<void(Segmenter&)>& work);
  /// Decodes the picture, then does the same ahead of any background work.
  void run_on(const Picture& picture, const std::function<void(Segmenter&, const Image&)>& work);
  /// Lets waiting clicks through. Throws Cancelled once the server is stopping.
  void between_steps();

  /// Asks long work to end early, and requests not to wait for a model that is still loading.
  void stop();
  [[nodiscard]] bool stopping() const;

 private:
  Segmenter& segmenter();

  Loader load_;
  SegmenterOptions options_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Status status_;
  std::string failure_;
  bool stopping_ = false;
  std::unique_ptr<Segmenter> segmenter_;
  // Each hands work to those above it, so they must end from the bottom up.
  http::WorkQueue networks_{64};
  http::WorkQueue decoder_{64};
  http::WorkQueue warmer_{4};
};

}  // namespace herdmask
