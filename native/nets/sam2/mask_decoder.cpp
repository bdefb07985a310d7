#include "nets/sam2/mask_decoder.h"

#include <algorithm>

#include <ATen/ops/cat.h>

#include "kernels/parallel.h"

namespace herdmask::sam2 {
namespace {

/// A 2x2 transposed convolution of stride 2, as a linear layer with its output in quad order.
Affine doubling(const Affine& layer) {
  return {layer.weight.permute({2, 3, 1, 0}).flatten(0, 2), layer.bias.repeat(4)};
}

}  // namespace

int Decoded::best_reading() const {
  return static_cast<int>(std::max_element(quality.begin() + 1, quality.end()) - quality.begin());
}

int Decoded::steady_mask() const {
  const std::span main(logits.const_data_ptr<float>(), logits.stride(0));
  const auto above = [&](float level) {
    return std::ranges::count_if(main, [=](float logit) { return logit > level; });
  };
  return above(0.05F) >= 0.98 * above(-0.05F) ? 0 : best_reading();
}

Chain token_head(const Runtime& runtime, const Weights& weights) {
  return Chain(runtime.careful())
      .linear(weights.layer("proj_in"), Activation::relu)
      .linear(weights.layer("layers.0"), Activation::relu)
      .linear(weights.layer("proj_out"));
}

MaskDecoder::MaskDecoder(const Runtime& runtime, const Weights& weights)
    : prompts_(runtime, weights),
      transformer_(runtime.careful(), weights / "mask_decoder.transformer"),
      no_memory_(weights["no_memory_embedding"][0].to(runtime.device)),
      upscale_(runtime.careful()) {
  const Weights own = weights / "mask_decoder";
  output_tokens_ =
      at::cat({own["obj_score_token.weight"], own["iou_token.weight"], own["mask_tokens.weight"]})
          .to(runtime.device);
  upscale_.linear(doubling(own.layer("upscale_conv1")))
      .add()
      .norm(own.layer("upscale_layer_norm"), 1e-6F, Activation::gelu)
      .linear(doubling(own.layer("upscale_conv2")))
      .add(Activation::gelu);
  heads_[0] = token_head(runtime, own / "pred_obj_score_head");
  heads_[1] = token_head(runtime, own / "iou_prediction_head");
  for (int mask = 0; mask < 4; ++mask) {
    heads_[2 + mask] = token_head(runtime, own / "output_hypernetworks_mlps" / mask);
  }
}

Decoded MaskDecoder::operator()(const Features& features, const Region& region,
                                std::span<const Point> points, const Tensor& mask) const {
  return decode(region.rows_of(features.coarse) + no_memory_, features, region, points, mask);
}

Decoded MaskDecoder::decode(const Tensor& rows, const Features& features, const Region& region,
                            std::span<const Point> points, const Tensor& mask) const {
  const auto [prompt, image] = transformer_(
      {at::cat({output_tokens_, prompts_.tokens(points)}), prompts_.add_mask(rows, mask)},
      prompts_.positions(region));
  std::array<Tensor, 6> outputs;
  for (int token = 0; token < 6; ++token)
    outputs[token] = heads_[token](prompt.narrow(0, token, 1));

  const Tensor pixels =
      upscale_(image, {region.rows_of(features.middle), region.rows_of(features.fine)});
  const Tensor filters = at::cat(at::TensorList(outputs).slice(2));
  const Tensor logits = filters.mm(pixels.view({-1, filters.size(1)}).t());

  Decoded decoded;
  decoded.logits = logits.view({4, region.height, region.width, 2, 2, 2, 2})
                       .permute({0, 1, 3, 5, 2, 4, 6})
                       .reshape({4, 4 * region.height, 4 * region.width})
                       .cpu();
  std::copy_n(outputs[1].sigmoid().cpu().const_data_ptr<float>(), 4, decoded.quality.begin());
  decoded.presence = outputs[0].item<float>();
  decoded.tokens = prompt.narrow(0, 2, 4);
  return decoded;
}

}  // namespace herdmask::sam2
