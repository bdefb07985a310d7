#include "kernels/tuned/rows.h"

#include <cmath>

#include "kernels/tuned/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/tuned/rows.cpp"
#include <hwy/foreach_target.h>

#include "kernels/tuned/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace herdmask::tuned::HWY_NAMESPACE {

void quantize_rows(Rows in, int highest_byte, std::uint8_t* bytes, RowScale* scales) {
  for (int64_t r = 0; r < in.count; ++r) {
    scales[r] = quantize_row(in[r], in.width, highest_byte, bytes + r * in.width);
  }
}

void quantize_signed_rows(Rows in, std::int8_t* bytes, float* steps, float* sums) {
  for (int64_t r = 0; r < in.count; ++r) {
    quantize_signed_row(in[r], in.width, bytes + r * in.width, steps[r], sums[r]);
  }
}

void rows_to_bfloat16(Rows in, std::uint16_t* out) {
  for (int64_t r = 0; r < in.count; ++r) row_to_bfloat16(in[r], in.width, out + r * in.width);
}

template <Activation activation>
void finish_rows_with(const void* products, const RowScale* scales, Epilogue epilogue, Rows out) {
  for (int64_t r = 0; r < out.count; ++r) {
    float* row = out[r];
    if (scales != nullptr) {
      const auto* sums = static_cast<const std::int32_t*>(products) + r * out.width;
      const RowScale scale = scales[r];
      for_each_span(out.width, [=](auto s) HWY_ATTR {
        s.store(activate(dequantize(s, sums, scale, epilogue), activation), row);
      });
    } else {
      const auto* sums = static_cast<const float*>(products) + r * out.width;
      for_each_span(out.width, [=](auto s) HWY_ATTR {
        s.store(activate(hn::Add(s.load(sums), s.load(epilogue.bias)), activation), row);
      });
    }
  }
}

void finish_rows(const void* products, const RowScale* scales, Epilogue epilogue, Rows out) {
  const auto finish = epilogue.activation == Activation::gelu ? finish_rows_with<Activation::gelu>
                      : epilogue.activation == Activation::relu
                          ? finish_rows_with<Activation::relu>
                          : finish_rows_with<Activation::none>;
  finish(products, scales, epilogue, out);
}

void normalize_rows(Rows in, const float* weight, const float* bias, float epsilon,
                    Activation activation, Rows out) {
  const Floats share = all(1.0F / in.width);
  for (int64_t r = 0; r < in.count; ++r) {
    const float* row = in[r];
    Floats sum = all(0);
    for_each_span(in.width, [&](auto s) HWY_ATTR { sum = hn::Add(sum, s.load(row)); });
    const Floats mean = hn::Mul(hn::SumOfLanes(floats, sum), share);
    Floats squares = all(0);
    for_each_span(in.width, [&](auto s) HWY_ATTR {
      const Floats centred = hn::Sub(s.load_or(mean, row), mean);
      squares = hn::MulAdd(centred, centred, squares);
    });
    const Floats scale = all(1 / std::sqrt(hn::ReduceSum(floats, squares) / in.width + epsilon));
    for_each_span(in.width, [=, target = out[r]](auto s) HWY_ATTR {
      const Floats unit = hn::Mul(hn::Sub(s.load(row), mean), scale);
      s.store(activate(hn::MulAdd(unit, s.load(weight), s.load(bias)), activation), target);
    });
  }
}

void add_rows(Rows a, Rows b, Activation activation, Rows out) {
  for (int64_t r = 0; r < out.count; ++r) {
    for_each_span(out.width, [=, x = a[r], y = b[r], target = out[r]](auto s) HWY_ATTR {
      s.store(activate(hn::Add(s.load(x), s.load(y)), activation), target);
    });
  }
}

void rotate_rows(Rows in, Rows table, int64_t columns, Rows out) {
  const int64_t half = table.width / 2;
  for (int64_t r = 0; r < in.count; ++r) {
    for (int64_t part = 0; part < columns; part += table.width) {
      for_each_span(half, [=, x = in[r] + part, y = out[r] + part, t = table[r]](auto s) HWY_ATTR {
        const Floats a = s.load(x);
        const Floats b = s.load(x + half);
        const Floats cosine = s.load(t);
        const Floats sine = s.load(t + half);
        s.store(hn::NegMulAdd(b, sine, hn::Mul(a, cosine)), y);
        s.store(hn::MulAdd(a, sine, hn::Mul(b, cosine)), y + half);
      });
    }
    if (in.data != out.data) std::copy(in[r] + columns, in[r] + in.width, out[r] + columns);
  }
}

void pool_rows(Rows in, Rows out) {
  for (int64_t r = 0; r < in.count; ++r) {
    for_each_span(out.width, [=, row = in[r], target = out[r]](auto s) HWY_ATTR {
      Floats highest = s.load(row);
      for (int64_t part = out.width; part < in.width; part += out.width) {
        highest = hn::Max(highest, s.load(row + part));
      }
      s.store(highest, target);
    });
  }
}

}  // namespace herdmask::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace herdmask::tuned {

HWY_EXPORT(quantize_rows);
HWY_EXPORT(quantize_signed_rows);
HWY_EXPORT(rows_to_bfloat16);
HWY_EXPORT(finish_rows);
HWY_EXPORT(normalize_rows);
HWY_EXPORT(add_rows);
HWY_EXPORT(rotate_rows);
HWY_EXPORT(pool_rows);

void quantize(Rows in, int highest_byte, std::uint8_t* bytes, RowScale* scales) {
  HWY_DYNAMIC_DISPATCH(quantize_rows)(in, highest_byte, bytes, scales);
}

void quantize_signed(Rows in, std::int8_t* bytes, float* steps, float* sums) {
  HWY_DYNAMIC_DISPATCH(quantize_signed_rows)(in, bytes, steps, sums);
}

void to_bfloat16(Rows in, std::uint16_t* out) { HWY_DYNAMIC_DISPATCH(rows_to_bfloat16)(in, out); }

void finish_products(const void* products, const RowScale* scales, const Epilogue& epilogue,
                     Rows out) {
  HWY_DYNAMIC_DISPATCH(finish_rows)(products, scales, epilogue, out);
}

void normalize(Rows in, const float* weight, const float* bias, float epsilon,
               Activation activation, Rows out) {
  HWY_DYNAMIC_DISPATCH(normalize_rows)(in, weight, bias, epsilon, activation, out);
}

void add(Rows a, Rows b, Activation activation, Rows out) {
  HWY_DYNAMIC_DISPATCH(add_rows)(a, b, activation, out);
}

void rotate(Rows in, Rows table, std::int64_t columns, Rows out) {
  HWY_DYNAMIC_DISPATCH(rotate_rows)(in, table, columns, out);
}

void pool(Rows in, Rows out) { HWY_DYNAMIC_DISPATCH(pool_rows)(in, out); }

}  // namespace herdmask::tuned
#endif
