#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "common/timed.h"
#include "engine/finder.h"
#include "http/message.h"
#include "http/work_queue.h"
#include "inference/picture.h"

namespace herdmask {

struct Outline : Segmentation {
  /// In the encoder and decoder alone.
  Milliseconds engine_time{};
  std::string label;  ///< Empty unless a finder was asked.
};

struct Found : Findings {
  Milliseconds engine_time{};
};

/// What has been learned from one project's annotations.
struct Adaptation {
  std::optional<Finder> finder;
  /// Of the same model with the project's own refiner, or null.
  std::shared_ptr<Segmenter> segmenter;
};

/// Lowers the calling thread's priority for good, and that of the threads that it starts. Work
/// that runs there, with a segmenter of its own, gets the processors only between clicks.
void yield_to_clicks();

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
    std::string version;           ///< The model's, once it is ready.
    std::optional<Finder> finder;  ///< Once it is ready, unless the model can only answer clicks.
  };

  /// Without `finder_file`, the finder is the built-in one.
  Inference(Loader load, const SegmenterOptions& options, std::filesystem::path finder_file = {});

  /// Returns at once: the model loads in the background, and again on the next request if it fails.
  void start();

  [[nodiscard]] Status status() const;
  /// How much work is queued, and not yet begun.
  [[nodiscard]] std::size_t waiting() const { return networks_.waiting() + decoder_.waiting(); }
  /// Waits at most this long for the model. Throws a 503 with the cause if it fails to load.
  void await_model(Milliseconds patience);
  /// Waits for the model, as every method below does.
  std::shared_ptr<const Model> model();
  /// Throws InputError if the model can only answer clicks.
  Finder finder();
  /// Null unless the image's embedding is cached.
  std::shared_ptr<const Embedding> cached(ContentKey key);

  /// `prompt_for` is given the image's size. A prompt that does not fit is refused before the
  /// encoder runs.
  Outline outline(const Picture& picture, const std::function<Prompt(cv::Size)>& prompt_for,
                  const Adaptation& adaptation = {});

  /// After any clicks that are waiting. The picture must have its `decode`.
  Found find(const Picture& picture, const Finder& finder, std::span<const Mask> known = {});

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
  std::filesystem::path finder_file_;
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
