#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <ATen/core/Generator.h>

#include "kernels/runtime.h"
#include "kernels/tensor.h"

namespace herdmask {

using NamedTensors = std::map<std::string, Tensor>;

/// What a network is being built for.
enum class Use {
  train,      ///< Batch norms follow the batches.
  fine_tune,  ///< Batch norms keep their statistics, which suits small batches.
  infer,      ///< Batch norms are folded away, and weights are packed.
};

/// The tensors of a network that we train. Its layers ask for theirs by name as they are built.
class Parameters {
 public:
  /// Random weights, to train.
  Parameters(const Runtime& runtime, std::uint64_t seed);
  /// Weights from a file. `origin` names it if a tensor is missing or of the wrong shape.
  Parameters(const Runtime& runtime, Use use, NamedTensors stored, std::string origin);

  [[nodiscard]] const Runtime& runtime() const { return runtime_; }
  [[nodiscard]] Use use() const { return use_; }

  /// How a new tensor starts: normal, with this mean and deviation.
  struct Start {
    double mean = 0;
    double deviation = 0;
    bool learned = true;  ///< False for running statistics.
  };
  Tensor take(const std::string& name, at::IntArrayRef shape, Start start);

  /// Everything taken so far. The tensors are the layers' own, not copies.
  [[nodiscard]] const NamedTensors& tensors() const { return taken_; }

 private:
  Runtime runtime_;
  Use use_;
  at::Generator generator_;  ///< Undefined if the weights are stored.
  NamedTensors stored_;
  std::string origin_;
  NamedTensors taken_;
};

/// One layer's part of the parameters: `scope / "aspp" / 2` names tensors "aspp.2.…".
struct Scope {
  Parameters& parameters;
  std::string prefix;

  Scope operator/(std::string_view name) const {
    return {parameters, prefix + std::string(name) + "."};
  }
  Scope operator/(std::int64_t index) const { return *this / std::to_string(index); }

  [[nodiscard]] Tensor take(const std::string& name, at::IntArrayRef shape,
                            Parameters::Start start) const {
    return parameters.take(prefix + name, shape, start);
  }
};

}  // namespace herdmask
