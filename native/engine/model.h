#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace herdmask {

struct ModelOptions {
  /// tiny, small, base-plus or large (downloaded on first use), or a local folder or file.
  std::string model = "tiny";
  /// cpu or cuda.
  std::string device = "cpu";
  /// auto, int8, bfloat16 or float32.
  std::string precision = "auto";
  /// 0 takes the processors that this process may use.
  int threads = 0;
  /// default (the one built in), none, or a file from `herdmask train refiner`.
  std::string refiner = "default";
};

struct LoadedRefiner;
struct LoadedUaMhff;
struct LoadedXceptionFcn;
struct Networks;

/// Loaded weights: immutable, and shared by every segmenter and track.
class Model {
 public:
  /// Takes a local model only: jobs/load_model.h also downloads. Throws InputError for a bad
  /// option or a damaged weight file.
  static std::shared_ptr<const Model> load(const ModelOptions& options);

  /// The same model with the refiner in a weight file's bytes, which `origin` names. It shares all
  /// other weights, and its segmenters accept this model's embeddings.
  [[nodiscard]] std::shared_ptr<const Model> with_refiner(std::string_view bytes,
                                                          const std::string& origin) const;

  /// Short, and different whenever the weights or the precision differ.
  [[nodiscard]] const std::string& version() const { return version_; }
  /// The model, device, precision, instruction set and threads in use, for people.
  [[nodiscard]] const std::string& description() const { return description_; }

  // For the engine alone: see networks.h and small_networks.h.
  /// Throws InputError if the model has no SAM in it.
  [[nodiscard]] const Networks& networks() const;
  [[nodiscard]] const std::string& encoder_name() const { return encoder_name_; }
  [[nodiscard]] const LoadedRefiner* refiner() const { return refiner_.get(); }
  [[nodiscard]] const LoadedUaMhff* ua_mhff() const { return ua_mhff_.get(); }
  [[nodiscard]] const LoadedXceptionFcn* xception_fcn() const { return xception_fcn_.get(); }

 private:
  Model() = default;

  std::shared_ptr<const Networks> networks_;
  std::shared_ptr<const LoadedRefiner> refiner_;
  std::shared_ptr<const LoadedUaMhff> ua_mhff_;
  std::shared_ptr<const LoadedXceptionFcn> xception_fcn_;
  std::string encoder_name_;
  std::string version_;
  std::string description_;
};

}  // namespace herdmask
