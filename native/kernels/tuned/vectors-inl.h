// Vector helpers. Highway compiles this once for each instruction set, hence the toggled guard.
#if defined(HERDMASK_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HERDMASK_VECTORS_INL_H
#undef HERDMASK_VECTORS_INL_H
#else
#define HERDMASK_VECTORS_INL_H
#endif

#include <algorithm>
#include <array>
#include <cstdint>

#include <hwy/highway.h>

#include "kernels/tuned/rows.h"

HWY_BEFORE_NAMESPACE();
namespace herdmask::tuned::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using std::int64_t;

inline constexpr hn::ScalableTag<float> floats;
inline constexpr hn::ScalableTag<std::int32_t> ints;
inline constexpr int64_t lanes = hn::MaxLanes(floats);
using Floats = hn::Vec<decltype(floats)>;
using Ints = hn::Vec<decltype(ints)>;

HWY_INLINE Floats all(float value) { return hn::Set(floats, value); }

/// One vector's worth of a row, from column `at`. Only the last of a row may be `partial`.
template <bool partial>
struct Span {
  int64_t at;
  int64_t count;

  template <class Value>
  HWY_INLINE auto load(const Value* row) const {
    const hn::Rebind<Value, decltype(floats)> tag;
    return partial ? hn::LoadN(tag, row + at, count) : hn::LoadU(tag, row + at);
  }
  HWY_INLINE Floats load_or(Floats other, const float* row) const {
    return partial ? hn::LoadNOr(other, floats, row + at, count) : load(row);
  }
  template <class Vector, class Value>
  HWY_INLINE void store(Vector values, Value* row) const {
    const hn::Rebind<Value, decltype(floats)> tag;
    partial ? hn::StoreN(values, tag, row + at, count) : hn::StoreU(values, tag, row + at);
  }
};

template <class Body>
HWY_INLINE void for_each_span(int64_t width, const Body& body) {
  int64_t at = 0;
  for (; at + lanes <= width; at += lanes) body(Span<false>{at, lanes});
  if (at < width) body(Span<true>{at, width - at});
}

template <std::size_t count>
HWY_INLINE Floats polynomial(Floats x, const std::array<float, count>& highest_first) {
  Floats sum = all(highest_first[0]);
#pragma GCC unroll 16
  for (std::size_t i = 1; i < count; ++i) sum = hn::MulAdd(sum, x, all(highest_first[i]));
  return sum;
}

/// GELU is ReLU less a bump that is even in x and gone by 5. The fit is within 1e-5.
HWY_INLINE Floats gelu(Floats x) {
  constexpr std::array bump{0.045456898F,  -0.072257548F, -0.13900822F,  0.32434401F,
                            0.0067066331F, -0.48106696F,  0.44055834F,   -0.019357654F,
                            -0.25979668F,  0.2328062F,    -0.093916274F, 0.015523994F};
  const Floats t = hn::Min(hn::MulAdd(hn::Abs(x), all(0.4F), all(-1)), all(1));
  return hn::Sub(hn::Max(x, all(0)), polynomial(t, bump));
}

HWY_INLINE Floats activate(Floats x, Activation activation) {
  if (activation == Activation::gelu) return gelu(x);
  return activation == Activation::relu ? hn::Max(x, all(0)) : x;
}

HWY_INLINE auto to_bytes(Ints values) {
  return hn::DemoteTo(hn::Rebind<std::uint8_t, decltype(floats)>(), values);
}

HWY_INLINE auto to_bfloat16_bits(Floats values) {
  return hn::BitCast(hn::Rebind<std::uint16_t, decltype(floats)>(),
                     hn::DemoteTo(hn::Rebind<hwy::bfloat16_t, decltype(floats)>(), values));
}

HWY_INLINE void row_to_bfloat16(const float* row, int64_t width, std::uint16_t* out) {
  for_each_span(width, [&](auto s) HWY_ATTR { s.store(to_bfloat16_bits(s.load(row)), out); });
}

/// Spreads the row's own range over the bytes from 0 to `highest_byte`.
HWY_INLINE RowScale quantize_row(const float* row, int64_t width, int highest_byte,
                                 std::uint8_t* bytes) {
  Floats low = all(row[0]);
  Floats high = low;
  for_each_span(width, [&](auto s) HWY_ATTR {
    const Floats x = s.load_or(low, row);
    low = hn::Min(low, x);
    high = hn::Max(high, x);
  });
  const float lowest = hn::ReduceMin(floats, low);
  const float range = std::max(hn::ReduceMax(floats, high) - lowest, 1e-12F);
  const Floats per_unit = all(highest_byte / range);
  const Floats offset = hn::MulAdd(all(-lowest), per_unit, all(0.5F));
  for_each_span(width, [&](auto s) HWY_ATTR {
    s.store(to_bytes(hn::ConvertInRangeTo(ints, hn::MulAdd(s.load(row), per_unit, offset))), bytes);
  });
  return {lowest, range / highest_byte};
}

/// Spreads the row's largest magnitude over -127 to 127, and sums the rounded values.
HWY_INLINE void quantize_signed_row(const float* row, int64_t width, std::int8_t* bytes,
                                    float& step, float& sum) {
  Floats largest = all(1e-12F);
  for_each_span(width, [&](auto s) HWY_ATTR { largest = hn::Max(largest, hn::Abs(s.load(row))); });
  step = hn::ReduceMax(floats, largest) / 127;
  const Floats per_unit = all(1 / step);
  Ints total = hn::Zero(ints);
  for_each_span(width, [&](auto s) HWY_ATTR {
    const Ints rounded = hn::NearestInt(hn::Mul(s.load(row), per_unit));
    total = hn::Add(total, rounded);
    s.store(hn::DemoteTo(hn::Rebind<std::int8_t, decltype(floats)>(), rounded), bytes);
  });
  sum = step * hn::ReduceSum(ints, total);
}

/// The real value of an int8 product: see RowScale and Epilogue.
template <class AnySpan>
HWY_INLINE Floats dequantize(const AnySpan& s, const std::int32_t* products, RowScale scale,
                             const Epilogue& epilogue) {
  return hn::MulAdd(hn::ConvertTo(floats, s.load(products)),
                    hn::Mul(s.load(epilogue.steps), all(scale.step)),
                    hn::MulAdd(s.load(epilogue.sums), all(scale.lowest), s.load(epilogue.bias)));
}

}  // namespace herdmask::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
