#include "jobs/tracker.h"

#include <utility>

#include "engine/saved_version.h"
#include "engine/segmenter.h"

namespace herdmask {
namespace {

class ModelTracker final : public Tracker {
 public:
  template <class... Arguments>
  explicit ModelTracker(const Arguments&... arguments) : propagator_(arguments...) {}

  std::vector<TrackedFrame> push(FrameToTrack frame) override {
    return propagator_.push(std::move(frame));
  }
  std::vector<TrackedFrame> finish() override { return propagator_.finish(); }
  [[nodiscard]] std::string checkpoint() const override { return propagator_.checkpoint(); }

 private:
  Propagator propagator_;
};

/// The default options add nothing, so that work saved before there were any is still reused.
std::string version_of(const Model& model, const PropagatorOptions& options) {
  std::string version = version_in_saved_work(model);
  if (options.learning != Learning::pseudo_labels)
    version += options.learning == Learning::off ? " untaught" : " labels only";
  if (options.head_alone) version += " head alone";
  if (!options.finder.empty()) version += " " + ContentKey::of(options.finder).hex();
  return version;
}

}  // namespace

Tracking tracking_with(const std::shared_ptr<const Model>& model,
                       const PropagatorOptions& options) {
  // Seeds are outlined frame by frame, so little more than one embedding is worth keeping.
  const auto segmenter =
      std::make_shared<Segmenter>(model, SegmenterOptions{.cache_bytes = 64 << 20});
  return {.version = version_of(*model, options),
          .start =
              [model, options](std::string_view checkpoint) {
                return checkpoint.empty()
                           ? std::make_unique<ModelTracker>(model, options)
                           : std::make_unique<ModelTracker>(model, checkpoint, options);
              },
          .outline =
              [segmenter](const Image& image, const Prompt& prompt) {
                return segmenter->segment(*segmenter->embed(image), prompt).mask;
              }};
}

}  // namespace herdmask
