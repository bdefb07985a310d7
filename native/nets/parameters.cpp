#include "nets/parameters.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/randn.h>
#include <fmt/ranges.h>

#include "common/error.h"

namespace herdmask {

Parameters::Parameters(const Runtime& runtime, std::uint64_t seed)
    : runtime_(runtime), use_(Use::train), generator_(at::detail::createCPUGenerator(seed)) {}

Parameters::Parameters(const Runtime& runtime, Use use, NamedTensors stored, std::string origin)
    : runtime_(runtime), use_(use), stored_(std::move(stored)), origin_(std::move(origin)) {}

Tensor Parameters::take(const std::string& name, at::IntArrayRef shape, Start start) {
  Tensor tensor;
  if (generator_.defined()) {
    tensor = at::randn(shape, generator_) * start.deviation + start.mean;
  } else {
    const auto found = stored_.find(name);
    if (found == stored_.end() || found->second.sizes() != shape) {
      throw InputError("{} is damaged: it has no tensor '{}' of shape {}", origin_, name,
                       shape.vec());
    }
    tensor = found->second;
  }
  const auto layout =
      shape.size() == 4 ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous;
  tensor = tensor.detach().to(runtime_.device, at::kFloat, false, true, layout);
  if (use_ != Use::infer) tensor.set_requires_grad(start.learned);
  taken_[name] = tensor;
  return tensor;
}

}  // namespace herdmask
