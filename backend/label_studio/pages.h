#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/json.h"
#include "jobs/label.h"
#include "label_studio/config.h"
#include "label_studio/media.h"

// The pictures of a task, and the prediction that is made of what is found in them.

namespace herdmask::label_studio {

/// It points into the labelling config.
struct Page {
  const Control* output = nullptr;
  std::string object;
  std::optional<int> index;  ///< If the object shows a list of pictures.
  std::string address;
};

/// The control that animals on this object go to, or null if it is no image or has none.
const Control* output_on(const Object& object, const Config& config);
bool labels_images(const Config& config);
/// Throws InputError if the task lacks a picture.
std::vector<Page> pages_of(const Config& config, const http::JsonView& data);

/// Fetches tasks' pictures. Every failure is an InputError, as it concerns one task alone.
struct Downloader {
  std::shared_ptr<Api> api;
  Reach reach;
  std::string login;
  std::string password;
  /// Called about once a second, and may throw Cancelled.
  std::function<void()> heartbeat;

  [[nodiscard]] Media media(std::string_view address, int task) const;
  [[nodiscard]] std::string bytes(std::string_view address, int task) const;
  /// Keyed by its address, so it is for a segmenter that does not outlive the work.
  [[nodiscard]] LazyImage image(std::string address, int task) const;
};

/// One piece of work for each page. Once all are kept, `store` gets the `score` and `result` of the
/// task's prediction. `config` and `downloader` must outlive them.
std::vector<ImageToLabel> images_of(int task, std::string data, const Config& config,
                                    const Downloader& downloader, std::function<void(Json)> store);

/// Changes whenever either one's weights do.
std::string version_of(const std::string& model, const std::optional<Finder>& finder);

}  // namespace herdmask::label_studio
