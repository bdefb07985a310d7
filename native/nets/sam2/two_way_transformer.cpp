#include "nets/sam2/two_way_transformer.h"

#include <ATen/ops/zeros_like.h>

#include "kernels/attention.h"

namespace herdmask::sam2 {
namespace {

constexpr std::int64_t heads = 8;
constexpr float epsilon = 1e-5F;

}  // namespace

TwoWayTransformer::TwoWayTransformer(const Runtime& runtime, const Weights& weights)
    : runtime_(runtime) {
  const auto attention = [&](const Weights& own, const Affine& norm) {
    return Attention{Chain(runtime).add().linear(own.layer("q_proj")),
                     Chain(runtime).add().linear(own.layer("k_proj")),
                     Chain(runtime).linear(own.layer("v_proj")),
                     Chain(runtime).linear(own.layer("o_proj")).add().norm(norm, epsilon)};
  };
  for (int index = 0; Layer& layer : layers_) {
    const Weights own = weights / "layers" / index++;
    layer = {attention(own / "self_attn", own.layer("layer_norm1")),
             attention(own / "cross_attn_token_to_image", own.layer("layer_norm2")),
             attention(own / "cross_attn_image_to_token", own.layer("layer_norm4"))};
    layer.prompt_to_image.finish.keep()
        .linear(own.layer("mlp.proj_in"), Activation::relu)
        .linear(own.layer("mlp.proj_out"))
        .add_kept()
        .norm(own.layer("layer_norm3"), epsilon);
  }
  last_ = attention(weights / "final_attn_token_to_image", weights.layer("layer_norm_final_attn"));
}

TwoWayTransformer::State TwoWayTransformer::operator()(State state, const Tensor& positions) const {
  auto& [prompt, image] = state;
  const Tensor places = prompt;
  const auto run = [&](const Attention& attention, const Tensor& from, const Tensor& from_places,
                       const Tensor& to, const Tensor& to_places, const Tensor& shortcut) {
    return attention.finish(attend(runtime_, attention.query(from, from_places),
                                   attention.key(to, to_places), attention.value(to), heads),
                            shortcut);
  };
  for (const Layer& layer : layers_) {
    // The first layer has neither positions, which its tokens still are, nor a shortcut.
    const bool first = &layer == layers_.data();
    const Tensor own_places = first ? at::zeros_like(prompt) : places;
    prompt = run(layer.among_prompt, prompt, own_places, prompt, own_places,
                 first ? own_places : prompt);
    prompt = run(layer.prompt_to_image, prompt, places, image, positions, prompt);
    image = run(layer.image_to_prompt, image, positions, prompt, places, image);
  }
  prompt = run(last_, prompt, places, image, positions, prompt);
  return state;
}

}  // namespace herdmask::sam2
