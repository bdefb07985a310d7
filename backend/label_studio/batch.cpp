#include "label_studio/batch.h"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

namespace herdmask::label_studio {
namespace {

void report(const http::JsonView& task, const Error& error) {
  spdlog::warn("Passed over task {}: {}", id_of(task), http::printable(error.what()));
}

}  // namespace

int id_of(const http::JsonView& task) { return task["id"].is_null() ? 0 : task["id"].integer(); }

Json Predictor::predict(Batch batch) {
  batch.downloader.heartbeat = [&] {
    if (inference_.stopping()) throw Cancelled("The server is stopping");
    if (std::chrono::steady_clock::now() > batch.deadline) throw Cancelled("Time is up");
  };
  Json predictions(batch.tasks.size(), Json());
  std::vector<ImageToLabel> images;
  for (std::size_t index = 0; const http::JsonView& task : batch.tasks) {
    const auto store = [&slot = predictions[index++]](Json made) { slot = std::move(made); };
    try {
      std::ranges::move(images_of(id_of(task), std::string(task["data"].text()), batch.config,
                                  batch.downloader, store),
                        std::back_inserter(images));
    } catch (const Error& error) {
      report(task, error);
    }
  }
  if (batch.tasks.size() == 1 && images.size() == 1) {
    label_for_clicks(batch, images[0]);
  } else if (!images.empty()) {
    background_.run(http::Priority::long_job, [&] { label_in_background(batch, images); });
  }
  return predictions;
}

/// A lone task is being opened, so its embedding goes where clicks will find it.
void Predictor::label_for_clicks(const Batch& batch, const ImageToLabel& image) {
  const http::JsonView& task = batch.tasks[0];
  try {
    const std::string address = pages_of(batch.config, task["data"])[0].address;
    Picture picture = address.starts_with("data:")
                          ? picture_from_data_address(std::make_shared<const std::string>(address))
                          : pictures_.fetch(batch.downloader.media(address, id_of(task)));
    if (!picture.decode) picture.decode = image.open().load;
    image.keep({}, inference_.find(picture, batch.finder));
  } catch (const Error& error) {
    report(task, error);
  }
}

/// With a segmenter of its own, it neither holds clicks up nor pushes their images out of the
/// cache.
void Predictor::label_in_background(const Batch& batch, std::span<const ImageToLabel> images) {
  yield_to_clicks();
  try {
    const Progress in_time = [&](auto...) { batch.downloader.heartbeat(); };
    LabelJob(inference_.model(), batch.finder, {}, in_time).label(images);
  } catch (const Cancelled& stop) {
    spdlog::info(
        "{}, so some tasks have no prediction yet: ask again, or run "
        "`herdmask label-studio label`",
        stop.what());
  }
}

}  // namespace herdmask::label_studio
