#pragma once

#include <chrono>
#include <span>

#include "http/work_queue.h"
#include "inference/inference.h"
#include "label_studio/pages.h"
#include "label_studio/pictures.h"

namespace herdmask::label_studio {

/// A call to predict whole tasks.
struct Batch {
  std::span<const http::JsonView> tasks;
  const Config& config;
  Downloader downloader;
  Finder finder;
  std::chrono::steady_clock::time_point deadline;
};

/// Any thread may call it.
class Predictor {
 public:
  Predictor(Inference& inference, Pictures& pictures)
      : inference_(inference), pictures_(pictures) {}

  /// For each task, the `score` and `result` of its prediction. It is null for one that failed,
  /// which is logged, or that was not reached by the deadline.
  Json predict(Batch batch);

 private:
  void label_for_clicks(const Batch& batch, const ImageToLabel& image);
  void label_in_background(const Batch& batch, std::span<const ImageToLabel> images);

  Inference& inference_;
  Pictures& pictures_;
  http::WorkQueue background_{8};
};

/// 0 if it has none.
int id_of(const http::JsonView& task);

}  // namespace herdmask::label_studio
