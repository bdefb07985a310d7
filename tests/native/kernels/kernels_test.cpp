// Holds every precision that this processor offers to LibTorch's float32 operators.
// test_native.py runs it again under each lower instruction set.

#include <ATen/Context.h>
#include <ATen/autocast_mode.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/linspace.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/randperm.h>
#include <ATen/ops/zeros.h>
#include <gtest/gtest.h>

#include "common/error.h"
#include "kernels/attention.h"
#include "kernels/chain.h"
#include "kernels/convolution.h"
#include "kernels/patches.h"

namespace herdmask {
namespace {

std::vector<Precision> offered_precisions() {
  std::vector<Precision> offered;
  for (const auto precision : {Precision::float32, Precision::bfloat16, Precision::int8}) {
    try {
      offered.push_back(Runtime::choose("cpu", name_of(precision), 2).precision);
    } catch (const InputError&) {
      continue;
    }
  }
  return offered;
}

Affine random_linear(std::int64_t in, std::int64_t out) {
  return {at::randn({out, in}) / std::sqrt(in), at::randn({out})};
}

Affine random_norm(std::int64_t width) { return {at::randn({width}), at::randn({width})}; }

class Kernels : public testing::TestWithParam<Precision> {
 protected:
  void SetUp() override {
    at::manual_seed(1);
    tuned.enter();
  }

  /// `run` takes a runtime, and must give the same under the tuned one as under the reference.
  template <class Run>
  void expect_same(const Run& run) {
    const Tensor expected = run(Runtime{});
    const Tensor actual = run(tuned);
    ASSERT_EQ(actual.sizes(), expected.sizes());
    const double tolerance = GetParam() == Precision::float32    ? 2e-5
                             : GetParam() == Precision::bfloat16 ? 1e-2
                                                                 : 6e-2;
    EXPECT_LT(((actual - expected).norm() / expected.norm()).template item<double>(), tolerance);
  }

  Runtime tuned = Runtime::choose("cpu", name_of(GetParam()), 2);
};

TEST_P(Kernels, FeedForwardAtAnyNumberOfRows) {
  const Affine project = random_linear(37, 112);
  const Affine norm = random_norm(112);
  const Affine up = random_linear(112, 400);
  const Affine down = random_linear(400, 112);
  for (const std::int64_t rows : {1, 8, 9, 47, 48, 49, 250, 3100}) {
    const Tensor x = at::randn({rows, 50}).slice(1, 5, 42);
    const Tensor shortcut = at::randn({rows, 130}).slice(1, 18);
    expect_same([&](const Runtime& runtime) {
      return Chain(runtime)
          .linear(project)
          .add()
          .keep()
          .norm(norm, 1e-6F)
          .linear(up, Activation::gelu)
          .linear(down)
          .add_kept()(x, shortcut);
    });
  }
}

TEST_P(Kernels, NarrowLayersPoolingAndRotation) {
  const Affine norm = random_norm(6);
  const Affine widen = random_linear(24, 60);
  const Tensor x = at::randn({70, 96});
  const Tensor table = at::randn({70, 20});
  expect_same([&](const Runtime& runtime) {
    return Chain(runtime)
        .norm(norm, 1e-5F, Activation::relu)
        .linear(widen)
        .pool(4)
        .rotate(40)(x, table);
  });
}

TEST_P(Kernels, ARowDoesNotDependOnItsNeighbours) {
  const Chain chain = Chain(tuned).linear(random_linear(64, 64));
  const Tensor x = at::randn({48, 64});
  const Tensor alone = chain(x)[0];
  x.slice(0, 1).mul_(1000);
  EXPECT_TRUE(chain(x)[0].equal(alone));
}

TEST_P(Kernels, GeluIsExactFarFromZeroToo) {
  const Tensor x = at::linspace(-200, 200, 40001).unsqueeze(0);
  const Tensor actual = Chain(tuned).add(Activation::gelu)(x, at::zeros(x.sizes()));
  EXPECT_LT((actual - at::gelu(x)).abs().max().item<float>(), 3e-5);
}

TEST_P(Kernels, AttentionOfManyShapes) {
  struct Shape {
    std::int64_t queries, keys, heads, depth, value_depth;
  };
  for (const auto [queries, keys, heads, depth, value_depth] :
       {Shape{1, 1, 1, 16, 16}, Shape{9, 700, 8, 16, 16}, Shape{301, 7, 8, 16, 16},
        Shape{130, 1001, 1, 256, 64}, Shape{241, 241, 2, 56, 56}, Shape{100, 480, 3, 72, 72}}) {
    const Tensor q = at::randn({queries, heads * depth}) * 1.5;
    const Tensor k = at::randn({keys, heads * depth});
    const Tensor v = at::randn({keys, heads * value_depth}) + 0.2;
    expect_same([&](const Runtime& runtime) { return attend(runtime, q, k, v, heads); });
  }
}

TEST_P(Kernels, AttentionInPaddedWindows) {
  const Tensor numbers = at::cat({at::randperm(500), -at::ones({88}, at::kLong)}).view({3, 196});
  const Windows windows{numbers, numbers, at::randn({192}), at::randn({192})};
  const std::vector<Tensor> parts = at::randn({500, 576}).split(192, 1);
  expect_same([&](const Runtime& runtime) {
    return attend(runtime, parts[0], parts[1], parts[2], 2, windows);
  });
}

TEST_P(Kernels, ManyFaintKeysOutweighOneStrongOne) {
  const Tensor k = at::zeros({240, 64});
  const Tensor v = at::ones({240, 64});
  k[0].fill_(0.8);  // Each other key then weighs 1/600 of it: under half a byte's step.
  v[0].fill_(0);
  const Tensor mixed = attend(tuned, at::ones({100, 64}), k, v, 1);
  EXPECT_NEAR(mixed.mean().item<float>(), 239 / (239 + std::exp(6.4)), 0.02);
}

INSTANTIATE_TEST_SUITE_P(Offered, Kernels, testing::ValuesIn(offered_precisions()),
                         [](const auto& info) { return std::string(name_of(info.param)); });

TEST(Patches, AndALinearLayerMakeAConvolution) {
  const Tensor image = at::randn({7, 9, 2});
  const Affine layer{at::randn({5, 2, 3, 3}), at::randn({5})};
  const Tensor corners = at::arange(0, 5, 2).unsqueeze(1) * 9 + at::arange(0, 7, 2);
  const Tensor rows =
      Chain(Runtime{}).linear({patch_weight(layer.weight), layer.bias})(patches(image, corners, 3));
  const Tensor expected = at::conv2d(image.permute({2, 0, 1}), layer.weight, layer.bias, 2);
  EXPECT_TRUE(rows.t().allclose(expected.flatten(1), 1e-4, 1e-4));
}

TEST(Runtime, RefusesUnknownNames) {
  EXPECT_THROW(Runtime::choose("tpu", "auto", 0), InputError);
  EXPECT_THROW(Runtime::choose("cpu", "int4", 0), InputError);
  EXPECT_THROW(Runtime::choose("cpu", "auto", -1), InputError);
}

TEST(Convolve, DilatedDepthwiseWeightsGetTheSameGradientInMixedPrecision) {
  const Tensor input = at::randn({1, 128, 26, 42}).contiguous(at::MemoryFormat::ChannelsLast);
  const Tensor start = at::randn({128, 1, 3, 3});
  const auto gradient = [&](bool mixed) {
    const at::AutoGradMode gradients(true);
    const Tensor weight = start.clone().requires_grad_();
    at::autocast::set_autocast_enabled(at::kCPU, mixed);
    const Tensor output =
        convolve(input, weight, {}, {.in = 128, .out = 128, .dilation = 2, .groups = 128});
    at::autocast::set_autocast_enabled(at::kCPU, false);
    output.sum().backward();
    return weight.grad();
  };
  EXPECT_TRUE(gradient(true).allclose(gradient(false)));
}

}  // namespace
}  // namespace herdmask
