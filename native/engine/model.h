#pragma once

#include <cstddef>
#include <memory>
#include <string>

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
};

struct Networks;

/// Loaded weights: immutable, and shared by every segmenter and track.
class Model {
 public:
  /// Takes a local model only: jobs/load_model.h also downloads. Throws InputError for a bad
  /// option or a damaged weight file.
  static std::shared_ptr<const Model> load(const ModelOptions& options);
  ~Model();

  /// Short, and different whenever the weights or the precision differ.
  [[nodiscard]] const std::string& version() const { return version_; }
  /// The model, device, precision, instruction set and threads in use, for people.
  [[nodiscard]] const std::string& description() const { return description_; }
  /// For the engine alone: see networks.h.
  [[nodiscard]] const Networks& networks() const { return *networks_; }

 private:
  Model();

  std::unique_ptr<Networks> networks_;
  std::string version_;
  std::string description_;
};

}  // namespace herdmask
