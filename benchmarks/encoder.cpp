// Prints the share of this machine's int8 matrix-product rate that SAM 2.1 tiny's encoder reaches.
// The two are timed in turns, so that a busy neighbour slows both.

#include <algorithm>
#include <vector>

#include <fmt/format.h>
#include <oneapi/dnnl/dnnl.hpp>

#include "common/timed.h"
#include "engine/segmenter.h"
#include "jobs/load_model.h"

namespace herdmask {
namespace {

constexpr int side = 896;
constexpr int rounds = 21;

/// Two for each multiplication of the network as published, without those on padding.
double encoder_operations() {
  struct Stage {
    int blocks;
    int global_blocks;
    int window;
  };
  double tokens = side * side / 16.0;
  double width = 96;
  double products = tokens * width * 7 * 7 * 3;
  double keys_before = 0;
  for (const auto [blocks, global_blocks, window] :
       {Stage{1, 0, 8}, {2, 0, 4}, {7, 3, 14}, {2, 0, 7}}) {
    const bool pools = keys_before > 0;
    if (pools) {
      // Its first block projects the finer tokens, and pools their queries and its shortcut.
      products += tokens * width * 8 * width;
      tokens /= 4;
      width *= 2;
      products += tokens * width * (9 * width + 2 * keys_before);
    }
    keys_before = window * window;
    const int plain = blocks - (pools ? 1 : 0);
    const double keys = global_blocks * tokens + (plain - global_blocks) * keys_before;
    products += tokens * width * (12 * width * plain + 2 * keys + 256);
  }
  return 2 * products;
}

/// One large product, with its weights packed as oneDNN likes them.
class Product {
 public:
  static constexpr std::int64_t rows = 4096;
  static constexpr std::int64_t width = 1024;
  static constexpr double operations = 2.0 * rows * width * width;

  Product() {
    using Type = dnnl::memory::data_type;
    using Layout = dnnl::memory::format_tag;
    const dnnl::matmul::primitive_desc plan(engine_, {{rows, width}, Type::u8, Layout::ab},
                                            {{width, width}, Type::s8, Layout::any},
                                            {{rows, width}, Type::s32, Layout::ab});
    matmul_ = plan;
    for (const auto& [role, shape] : {std::pair{DNNL_ARG_SRC, plan.src_desc()},
                                      {DNNL_ARG_WEIGHTS, plan.weights_desc()},
                                      {DNNL_ARG_DST, plan.dst_desc()}}) {
      const dnnl::memory& memory = operands_[role] = dnnl::memory(shape, engine_);
      cv::randu(cv::Mat(1, static_cast<int>(shape.get_size()), CV_8U, memory.get_data_handle()), 0,
                128);
    }
  }

  int run(int times) {
    for (int turn = 0; turn < times; ++turn) matmul_.execute(stream_, operands_);
    stream_.wait();
    return times;
  }

 private:
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  dnnl::matmul matmul_;
  std::unordered_map<int, dnnl::memory> operands_;
};

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void run() {
  Segmenter segmenter(load_model({.precision = "int8"}, {}), {.cache_bytes = 0});
  Image image(side, side);
  cv::randu(image, 0, 256);
  Product product;
  constexpr int times = 20;
  std::vector<double> encoding(rounds);
  std::vector<double> multiplying(rounds);
  for (int round = 0; round < rounds; ++round) {
    timed(encoding[round], [&] { return segmenter.embed({}, [&] { return image; }); });
    timed(multiplying[round], [&] { return product.run(times); });
  }
  const double reached = encoder_operations() / median(encoding) / 1e9;
  const double possible = times * Product::operations / median(multiplying) / 1e9;
  fmt::print(
      "{}\n{:.0f} billion operations in {:.0f} ms: {:.0f} billion a second, {:.0f}% of {:.0f}\n",
      segmenter.model()->description(), encoder_operations() / 1e9, 1000 * median(encoding),
      reached, 100 * reached / possible, possible);
}

}  // namespace
}  // namespace herdmask

int main() {
  try {
    herdmask::run();
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
