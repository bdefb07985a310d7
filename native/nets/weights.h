#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "kernels/chain.h"
#include "kernels/tensor.h"

namespace herdmask {

/// The content of a safetensors file.
struct TensorFile {
  std::map<std::string, Tensor> tensors;
  std::map<std::string, std::string> metadata;

  /// Copies what it needs from `bytes`. Throws InputError, naming `source`, if they are damaged
  /// or cut short.
  static TensorFile parse(std::string_view bytes, std::string_view source);
  [[nodiscard]] std::string serialize() const;
};

/// The tensors whose names start with a prefix, so that each block finds its own.
class Weights {
 public:
  /// `source` names the file in errors.
  Weights(TensorFile file, std::string source);

  /// Those under `name`.
  Weights operator/(std::string_view name) const;
  Weights operator/(int index) const { return *this / std::to_string(index); }

  [[nodiscard]] bool has(std::string_view name) const;
  /// As float32. Throws InputError if it is missing or not finite.
  Tensor operator[](std::string_view name) const;
  /// The weight and bias under `name`. A 1x1 convolution comes as the linear layer that it is.
  [[nodiscard]] Affine layer(std::string_view name) const;

 private:
  std::shared_ptr<const TensorFile> file_;
  std::string source_;
  std::string prefix_;
};

/// One linear layer that does what `first` and then `second` do.
Affine composed(const Affine& first, const Affine& second);
/// One linear layer whose outputs are those of `layers`, side by side.
Affine side_by_side(const std::vector<Affine>& layers);

}  // namespace herdmask
