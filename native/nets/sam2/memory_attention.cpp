#include "nets/sam2/memory_attention.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include "kernels/attention.h"

namespace herdmask::sam2 {
namespace {

constexpr std::int64_t depth = 256;
constexpr std::int64_t memory_depth = 64;
constexpr float epsilon = 1e-5F;

/// SAM turns each even output with the odd one after it; Chain::rotate wants them in two halves.
/// Reordering queries and keys alike leaves their products as they were.
Affine in_halves(const Affine& layer) {
  return {layer.weight.view({depth / 2, 2, -1}).transpose(0, 1).flatten(0, 1),
          layer.bias.view({-1, 2}).t().flatten()};
}

}  // namespace

MemoryAttention::MemoryAttention(const Runtime& runtime, const Weights& weights)
    : runtime_(runtime),
      memory_ages_(weights["memory_temporal_positional_encoding"].flatten(1).to(runtime.device)),
      pointer_ages_(Chain(runtime.careful())
                        .linear(weights.layer("temporal_positional_encoding_projection_layer"))) {
  for (int index = 0; Layer& layer : layers_) {
    const Weights own = weights / "memory_attention.layers" / index++;
    const Weights self = own / "self_attn";
    const Weights cross = own / "cross_attn_image";
    layer.project =
        Chain(runtime)
            .norm(own.layer("layer_norm1"), epsilon)
            .linear(side_by_side({in_halves(self.layer("q_proj")), in_halves(self.layer("k_proj")),
                                  self.layer("v_proj")}))
            .rotate(2 * depth);
    layer.merge = Chain(runtime).linear(self.layer("o_proj")).add();
    layer.ask = Chain(runtime)
                    .norm(own.layer("layer_norm2"), epsilon)
                    .linear(in_halves(cross.layer("q_proj")))
                    .rotate(depth);
    layer.memory_keys = Chain(runtime).linear(in_halves(cross.layer("k_proj"))).rotate(depth);
    // Attention weights sum to one, so the memories can be attended to first, 64 wide, and
    // projected to values afterwards.
    layer.finish = Chain(runtime)
                       .linear(composed(cross.layer("v_proj"), cross.layer("o_proj")))
                       .add()
                       .keep()
                       .norm(own.layer("layer_norm3"), epsilon)
                       .linear(own.layer("linear1"), Activation::relu)
                       .linear(own.layer("linear2"))
                       .add_kept();
  }
  layers_.back().finish.norm(weights.layer("memory_attention.layer_norm"), epsilon);
}

Tensor MemoryAttention::operator()(const Features& features, const Region& region,
                                   const Recollection& past) const {
  const at::Device device = runtime_.device;
  std::vector<Tensor> values;
  std::vector<Tensor> places;
  std::vector<Tensor> turns;
  for (const Recollection::Memory& memory : past.memories) {
    values.push_back(memory.values);
    places.push_back(
        sine_positions(memory.places, memory_depth, device).add_(memory_ages_[memory.age - 1]));
    turns.push_back(rotary_positions(memory.places, depth, device));
  }

  // Each pointer is cut into keys as wide as a memory's. They have a time but no place.
  constexpr std::int64_t parts = depth / memory_depth;
  const std::int64_t pointers = std::ssize(past.pointers);
  const Tensor ages = at::empty({pointers});
  for (std::int64_t i = 0; const auto& [age, pointer] : past.pointers) {
    ages.accessor<float, 1>()[i++] = static_cast<float>(age) / Recollection::oldest_pointer;
    values.push_back(pointer.view({parts, memory_depth}));
  }
  const Tensor angles = ages.to(device).outer(frequencies(depth / 4, device).repeat_interleave(2));
  places.push_back(
      pointer_ages_(at::cat({angles.sin(), angles.cos()}, 1)).repeat_interleave(parts, 0));
  turns.push_back(rotary_positions({}, depth, device).expand({pointers * parts, -1}));

  const Tensor all_values = at::cat(values);
  const Tensor placed = at::cat(places).add_(all_values);
  const Tensor memory_turns = at::cat(turns);
  const Tensor own_turns = rotary_positions(Places::of(region), depth, device);
  Tensor rows =
      region.rows_of(features.coarse).add(sine_positions(Places::of(region), depth, device), 0.1);
  for (const Layer& layer : layers_) {
    const std::vector<Tensor> own = layer.project(rows, own_turns).split(depth, 1);
    rows = layer.merge(attend(runtime_, own[0], own[1], own[2], 1), rows);
    rows = layer.finish(attend(runtime_, layer.ask(rows, own_turns),
                               layer.memory_keys(placed, memory_turns), all_values, 1),
                        rows);
  }
  return rows;
}

}  // namespace herdmask::sam2
