#include "nets/weights.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <c10/util/safe_numerics.h>
#include <nlohmann/json.hpp>

#include "common/error.h"

namespace herdmask {
namespace {

using nlohmann::json;

struct Type {
  std::string_view name;
  at::ScalarType scalar;
};
constexpr std::array types{Type{"F32", at::kFloat},     Type{"F16", at::kHalf},
                           Type{"BF16", at::kBFloat16}, Type{"F64", at::kDouble},
                           Type{"I64", at::kLong},      Type{"I32", at::kInt},
                           Type{"I8", at::kChar},       Type{"U8", at::kByte}};

std::vector<std::int64_t> whole_numbers(const std::string& name, const json& list) {
  std::vector<std::int64_t> numbers;
  for (const json& number : list.get_ref<const json::array_t&>()) {
    if (!number.is_number_unsigned() ||
        number.get<std::uint64_t>() > std::numeric_limits<std::int64_t>::max())
      throw InputError("the shape or place of '{}' is not in whole numbers", name);
    numbers.push_back(number.get<std::int64_t>());
  }
  return numbers;
}

/// `unused` counts down the bytes of `data`, so that tensors cannot multiply it by sharing them.
Tensor read_tensor(const std::string& name, const json& entry, std::string_view data,
                   std::size_t& unused) {
  const auto type_name = entry.at("dtype").get<std::string>();
  const auto* type = std::ranges::find(types, type_name, &Type::name);
  if (type == types.end()) throw InputError("'{}' has the unknown type {}", name, type_name);
  const auto shape = whole_numbers(name, entry.at("shape"));
  const auto place = whole_numbers(name, entry.at("data_offsets"));
  if (place.size() != 2) throw InputError("'{}' has no place in it", name);
  const std::uint64_t begin = place[0];
  const std::uint64_t end = place[1];
  if (end > data.size()) throw InputError("it is cut short, as by an unfinished download");
  // Strides must not overflow even where a size of 0 leaves no values.
  std::int64_t span = c10::elementSize(type->scalar);
  bool fits = begin <= end;
  for (const std::int64_t size : shape)
    fits = fits && !c10::mul_overflows(span, std::max<std::int64_t>(size, 1), &span);
  const std::uint64_t bytes = std::ranges::contains(shape, 0) ? 0 : span;
  if (!fits || bytes != end - begin || bytes > unused)
    throw InputError("the shape of '{}' does not fit its data", name);
  unused -= bytes;
  Tensor tensor = at::empty(shape, type->scalar);
  std::copy_n(data.data() + begin, bytes, static_cast<char*>(tensor.data_ptr()));
  return tensor;
}

TensorFile read_tensors(std::string_view bytes) {
  std::uint64_t header_size = 0;
  if (bytes.size() <= sizeof header_size || bytes[sizeof header_size] != '{') {
    throw InputError("it does not start as one");
  }
  std::memcpy(&header_size, bytes.data(), sizeof header_size);
  bytes.remove_prefix(sizeof header_size);
  if (header_size > bytes.size()) throw InputError("it is cut short, as by an unfinished download");
  const json header = json::parse(bytes.substr(0, header_size));
  TensorFile file;
  std::size_t unused = bytes.size() - header_size;
  for (const auto& [name, entry] : header.items()) {
    if (name == "__metadata__") {
      entry.get_to(file.metadata);
    } else {
      file.tensors[name] = read_tensor(name, entry, bytes.substr(header_size), unused);
    }
  }
  return file;
}

}  // namespace

TensorFile TensorFile::parse(std::string_view bytes, std::string_view source) {
  std::string cause;
  try {
    return read_tensors(bytes);
  } catch (const InputError& error) {
    cause = error.what();
  } catch (const json::exception&) {
    cause = "its header is damaged";
  }
  throw InputError("{} is not a whole safetensors file: {}", source, cause);
}

std::string TensorFile::serialize() const {
  json header = {{"__metadata__", metadata}};
  std::string data;
  for (const auto& [name, tensor] : tensors) {
    const Tensor plain = tensor.detach().cpu().contiguous();
    const auto* type = std::ranges::find(types, plain.scalar_type(), &Type::scalar);
    TORCH_CHECK(type != types.end(), "cannot store a tensor of ", plain.scalar_type());
    header[name] = {{"dtype", type->name},
                    {"shape", plain.sizes().vec()},
                    {"data_offsets", {data.size(), data.size() + plain.nbytes()}}};
    data.append(static_cast<const char*>(plain.const_data_ptr()), plain.nbytes());
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const std::uint64_t header_size = text.size();
  return std::string(reinterpret_cast<const char*>(&header_size), sizeof header_size) + text + data;
}

Weights::Weights(TensorFile file, std::string source)
    : file_(std::make_shared<TensorFile>(std::move(file))), source_(std::move(source)) {}

Weights Weights::operator/(std::string_view name) const {
  Weights inner = *this;
  inner.prefix_.append(name).push_back('.');
  return inner;
}

bool Weights::has(std::string_view name) const {
  return file_->tensors.contains(prefix_ + std::string(name));
}

Tensor Weights::operator[](std::string_view name) const {
  const auto found = file_->tensors.find(prefix_ + std::string(name));
  if (found == file_->tensors.end()) {
    throw InputError("{} holds another kind of model: it lacks '{}{}'", source_, prefix_, name);
  }
  Tensor tensor = found->second.to(at::kFloat);
  if (!std::isfinite(tensor.sum().item<float>())) {
    throw InputError("{} is damaged: '{}' holds values that are not numbers", source_,
                     found->first);
  }
  return tensor;
}

Affine Weights::layer(std::string_view name) const {
  const Weights inner = *this / name;
  const Tensor weight = inner["weight"];
  const bool pointwise = weight.dim() == 4 && weight.size(2) == 1 && weight.size(3) == 1;
  return {pointwise ? weight.flatten(1) : weight, inner["bias"]};
}

Affine composed(const Affine& first, const Affine& second) {
  return {second.weight.mm(first.weight), second.weight.mv(first.bias) + second.bias};
}

Affine side_by_side(const std::vector<Affine>& layers) {
  std::vector<Tensor> weights;
  std::vector<Tensor> biases;
  for (const Affine& layer : layers) {
    weights.push_back(layer.weight);
    biases.push_back(layer.bias);
  }
  return {at::cat(weights), at::cat(biases)};
}

}  // namespace herdmask
