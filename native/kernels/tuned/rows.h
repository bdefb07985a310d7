#pragma once

#include <cstdint>

namespace herdmask {

enum class Activation { none, relu, gelu };

/// Vector code over the rows of a block. An output may be the same memory as an input.
namespace tuned {

struct Rows {
  float* data = nullptr;
  std::int64_t count = 0;
  std::int64_t width = 0;
  std::int64_t stride = 0;

  float* operator[](std::int64_t row) const { return data + row * stride; }
  [[nodiscard]] Rows part(std::int64_t first, std::int64_t rows) const {
    return {(*this)[first], rows, width, stride};
  }
  [[nodiscard]] Rows columns(std::int64_t first, std::int64_t columns) const {
    return {data + first, count, columns, stride};
  }
};

/// A row's bytes stand for lowest + step * byte.
struct RowScale {
  float lowest = 0;
  float step = 0;
};

/// What turns a column of a matrix product into the layer's output.
struct Epilogue {
  const float* bias = nullptr;
  /// For int8 alone: each column's weight step, and the sum of its rounded weights.
  const float* steps = nullptr;
  const float* sums = nullptr;
  Activation activation = Activation::none;
};

void quantize(Rows in, int highest_byte, std::uint8_t* bytes, RowScale* scales);
/// For weights: each row's bytes stand for step * byte. Fills in an Epilogue's steps and sums.
void quantize_signed(Rows in, std::int8_t* bytes, float* steps, float* sums);
void to_bfloat16(Rows in, std::uint16_t* out);
/// `products` holds int32 if there are `scales`, and float32 if not.
void finish_products(const void* products, const RowScale* scales, const Epilogue& epilogue,
                     Rows out);

void normalize(Rows in, const float* weight, const float* bias, float epsilon,
               Activation activation, Rows out);
void add(Rows a, Rows b, Activation activation, Rows out);
void rotate(Rows in, Rows table, std::int64_t columns, Rows out);
void pool(Rows in, Rows out);

}  // namespace tuned
}  // namespace herdmask
