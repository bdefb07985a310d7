#include "engine/tiny_sam.h"

#include <ATen/Context.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>
#include <fmt/format.h>

#include "common/files.h"
#include "scratch_folder.h"

namespace herdmask {
namespace {

using Sizes = std::vector<std::int64_t>;

/// Adds tensors under a prefix.
struct Maker {
  TensorFile& file;
  std::string prefix;

  [[nodiscard]] Maker in(const std::string& name) const { return {file, prefix + name + "."}; }
  [[nodiscard]] Maker in(const std::string& name, int index) const {
    return in(fmt::format("{}.{}", name, index));
  }

  void tensor(const std::string& name, const Sizes& sizes) const {
    file.tensors[prefix + name] = at::randn(sizes) * 0.5;
  }
  void layer(const std::string& name, const Sizes& sizes, int output_axis = 0) const {
    const Tensor weight = at::randn(sizes);
    file.tensors[prefix + name + ".weight"] = weight / std::sqrt(weight[0].numel());
    file.tensors[prefix + name + ".bias"] = at::randn({sizes[output_axis]}) * 0.1;
  }
  void norm(const std::string& name, std::int64_t width) const {
    layer(name, {width});
    file.tensors[prefix + name + ".weight"] = at::ones({width});
  }
  void attention(std::int64_t inner, std::int64_t keys = 256) const {
    layer("q_proj", {inner, 256});
    layer("k_proj", {inner, keys});
    layer("v_proj", {inner, keys});
    layer("o_proj", {256, inner});
  }
  void head(std::int64_t outputs) const {
    layer("proj_in", {16, 256});
    layer("layers.0", {16, 16});
    layer("proj_out", {outputs, 16});
  }
  void feed_forward(const std::string& up, const std::string& down, std::int64_t width) const {
    layer(up, {32, width});
    layer(down, {width, 32});
  }
};

void add_encoder(const Maker& encoder) {
  const Maker backbone = encoder.in("backbone");
  backbone.layer("patch_embed.projection", {4, 3, 7, 7});
  backbone.tensor("pos_embed", {1, 4, 7, 7});
  backbone.tensor("pos_embed_window", {1, 4, 8, 8});
  std::int64_t in = 4;
  for (int index = 0; const std::int64_t width : {4, 8, 16, 16, 32}) {
    const Maker block = backbone.in("blocks", index++);
    block.norm("layer_norm1", in);
    block.layer("attn.qkv", {3 * width, in});
    block.layer("attn.proj", {width, width});
    if (width != in) block.layer("proj", {width, in});
    block.norm("layer_norm2", width);
    block.feed_forward("mlp.proj_in", "mlp.proj_out", width);
    in = width;
  }
  for (int level = 0; level < 4; ++level)
    encoder.layer(fmt::format("neck.convs.{}", level), {256, 32 >> level, 1, 1});
}

void add_prompt_encoder(const Maker& prompts) {
  prompts.tensor("shared_embedding.positional_embedding", {2, 128});
  prompts.tensor("point_embed.weight", {4, 256});
  prompts.tensor("not_a_point_embed.weight", {1, 256});
  prompts.tensor("no_mask_embed.weight", {1, 256});
  prompts.layer("mask_embed.conv1", {4, 1, 2, 2});
  prompts.norm("mask_embed.layer_norm1", 4);
  prompts.layer("mask_embed.conv2", {16, 4, 2, 2});
  prompts.norm("mask_embed.layer_norm2", 16);
  prompts.layer("mask_embed.conv3", {256, 16, 1, 1});
}

void add_decoder(const Maker& decoder) {
  decoder.layer("conv_s0", {32, 256, 1, 1});
  decoder.layer("conv_s1", {64, 256, 1, 1});
  decoder.tensor("obj_score_token.weight", {1, 256});
  decoder.tensor("iou_token.weight", {1, 256});
  decoder.tensor("mask_tokens.weight", {4, 256});
  for (int index = 0; index < 2; ++index) {
    const Maker layer = decoder.in("transformer.layers", index);
    layer.in("self_attn").attention(32);
    layer.in("cross_attn_token_to_image").attention(32);
    layer.in("cross_attn_image_to_token").attention(32);
    layer.feed_forward("mlp.proj_in", "mlp.proj_out", 256);
    for (int norm = 1; norm <= 4; ++norm) layer.norm(fmt::format("layer_norm{}", norm), 256);
  }
  decoder.in("transformer.final_attn_token_to_image").attention(32);
  decoder.norm("transformer.layer_norm_final_attn", 256);
  decoder.layer("upscale_conv1", {256, 64, 2, 2}, 1);
  decoder.norm("upscale_layer_norm", 64);
  decoder.layer("upscale_conv2", {64, 32, 2, 2}, 1);
  decoder.in("pred_obj_score_head").head(1);
  decoder.in("iou_prediction_head").head(4);
  for (int mask = 0; mask < 4; ++mask) decoder.in("output_hypernetworks_mlps", mask).head(32);
}

void add_memory(const Maker& all) {
  const Maker encoder = all.in("memory_encoder");
  for (int index = 0; index < 4; ++index) {
    const Maker halving = encoder.in("mask_downsampler.layers", index);
    halving.layer("conv", {4 << (2 * index), 1 << (2 * index), 3, 3});
    halving.norm("layer_norm", 4 << (2 * index));
    const Maker layer = all.in("memory_attention.layers", index);
    layer.in("self_attn").attention(256);
    layer.in("cross_attn_image").attention(256, 64);
    layer.feed_forward("linear1", "linear2", 256);
    for (int norm = 1; norm <= 3; ++norm) layer.norm(fmt::format("layer_norm{}", norm), 256);
  }
  for (int index = 0; index < 2; ++index) {
    const Maker fuser = encoder.in("memory_fuser.layers", index);
    fuser.layer("depthwise_conv", {256, 1, 7, 7});
    fuser.norm("layer_norm", 256);
    fuser.feed_forward("pointwise_conv1", "pointwise_conv2", 256);
    fuser.tensor("scale", {256});
  }
  encoder.layer("mask_downsampler.final_conv", {256, 256, 1, 1});
  encoder.layer("feature_projection", {256, 256, 1, 1});
  encoder.layer("projection", {64, 256, 1, 1});
  all.norm("memory_attention.layer_norm", 256);
  all.in("object_pointer_proj").head(256);
  all.layer("mask_downsample", {1, 1, 4, 4});
  all.layer("temporal_positional_encoding_projection_layer", {64, 256});
  all.tensor("memory_temporal_positional_encoding", {7, 1, 1, 64});
  all.tensor("no_memory_embedding", {1, 1, 256});
  all.tensor("no_object_pointer", {1, 256});
}

}  // namespace

TensorFile tiny_sam_weights() {
  at::manual_seed(1);
  TensorFile file;
  const Maker all{file};
  add_encoder(all.in("vision_encoder"));
  add_prompt_encoder(all.in("prompt_encoder"));
  add_decoder(all.in("mask_decoder"));
  add_memory(all);
  return file;
}

std::shared_ptr<const Model> load_tiny_sam(const std::string& bytes) {
  const ScratchFolder folder;
  write_file(folder / "model.safetensors", bytes);
  write_file(folder / "config.json", tiny_sam_config);
  return Model::load({.model = folder.path().string()});
}

}  // namespace herdmask
