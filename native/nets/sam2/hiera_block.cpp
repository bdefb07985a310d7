#include "nets/sam2/hiera_block.h"

namespace herdmask::sam2 {

HieraBlock::HieraBlock(const Runtime& runtime, const Weights& weights, std::int64_t heads)
    : runtime_(runtime),
      heads_(heads),
      pools_(weights.has("proj.weight")),
      project_(runtime),
      project_pooled_(runtime),
      finish_(runtime) {
  constexpr float epsilon = 1e-6F;
  const Affine norm = weights.layer("layer_norm1");
  const Affine all = weights.layer("attn.qkv");
  const std::int64_t width = all.bias.size(0) / 3;
  const Affine query{all.weight.slice(0, 0, width), all.bias.slice(0, 0, width)};
  const Affine key_value{all.weight.slice(0, width), all.bias.slice(0, width)};
  // Windows are padded with zeros after the norm, so padding projects to the biases.
  padding_key_ = key_value.bias.slice(0, 0, width).to(runtime.device);
  padding_value_ = key_value.bias.slice(0, width).to(runtime.device);

  project_.norm(norm, epsilon).linear(pools_ ? key_value : side_by_side({key_value, query}));
  if (pools_) {
    project_pooled_.norm(norm, epsilon)
        .linear(side_by_side({query, weights.layer("proj")}))
        .pool(4);
  }
  finish_.linear(weights.layer("attn.proj"))
      .add()
      .keep()
      .norm(weights.layer("layer_norm2"), epsilon)
      .linear(weights.layer("mlp.proj_in"), Activation::gelu)
      .linear(weights.layer("mlp.proj_out"))
      .add_kept();
}

Tensor HieraBlock::operator()(const Tensor& tokens, Windows windows) const {
  const std::int64_t width = padding_key_.size(0);
  windows.padding_key = padding_key_;
  windows.padding_value = padding_value_;
  const std::vector<Tensor> projected = project_(tokens).split(width, 1);
  const std::vector<Tensor> query_and_shortcut =
      pools_ ? project_pooled_(tokens.view({tokens.size(0) / 4, -1})).split(width, 1)
             : std::vector{projected[2], tokens};
  const Tensor attended =
      attend(runtime_, query_and_shortcut[0], projected[0], projected[1], heads_, windows);
  return finish_(attended, query_and_shortcut[1]);
}

}  // namespace herdmask::sam2
