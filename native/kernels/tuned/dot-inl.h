// Small matrix products in registers. Compiled once for each instruction set: see vectors-inl.h.
#if defined(HERDMASK_DOT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HERDMASK_DOT_INL_H
#undef HERDMASK_DOT_INL_H
#else
#define HERDMASK_DOT_INL_H
#endif

#include "kernels/precision.h"
#include "kernels/tuned/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace herdmask::tuned::HWY_NAMESPACE {

/// Operands are 32-bit words that hold this many numbers, neighbours along the summed dimension.
constexpr int64_t per_word(Precision precision) {
  return precision == Precision::int8 ? 4 : precision == Precision::bfloat16 ? 2 : 1;
}

inline constexpr bool has_vnni = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL;
/// The largest unsigned byte whose products cannot saturate.
inline constexpr int highest_byte = has_vnni ? 255 : 127;
/// Products run over whole multiples of this many rows.
inline constexpr int64_t tile_rows = HWY_REGISTERS / 4;

/// sum + a . b in each word. Sums are int32 for int8 (`a` unsigned), and float32 bits otherwise.
template <Precision precision, class Sum>
HWY_INLINE Sum dot(Ints a, Ints b, Sum sum) {
  if constexpr (precision == Precision::float32) {
    return hn::MulAdd(hn::BitCast(floats, a), hn::BitCast(floats, b), sum);
  } else if constexpr (precision == Precision::bfloat16) {
    const hn::ScalableTag<hwy::bfloat16_t> halves;
    Floats odd = all(0);
    sum = hn::ReorderWidenMulAccumulate(floats, hn::BitCast(halves, a), hn::BitCast(halves, b), sum,
                                        odd);
    return hn::RearrangeToOddPlusEven(sum, odd);
  } else {
    const auto unsigned_a = hn::BitCast(hn::ScalableTag<std::uint8_t>(), a);
    const auto signed_b = hn::BitCast(hn::ScalableTag<std::int8_t>(), b);
    if constexpr (has_vnni) {
      return hn::SumOfMulQuadAccumulate(ints, unsigned_a, signed_b, sum);
    } else {
      const hn::ScalableTag<std::int16_t> shorts;
      const auto pairs = hn::SatWidenMulPairwiseAdd(shorts, unsigned_a, signed_b);
      return hn::Add(sum, hn::WidenMulPairwiseAdd(ints, pairs, hn::Set(shorts, 1)));
    }
  }
}

struct Words {
  std::int32_t* data;
  int64_t stride;

  template <class Value = std::int32_t>
  [[nodiscard]] Value* row(int64_t index) const {
    return reinterpret_cast<Value*>(data + index * stride);
  }
  [[nodiscard]] Words from(int64_t index, int64_t column) const {
    return {row(index) + column, stride};
  }
};

template <Precision precision, int vectors>
HWY_INLINE void multiply_tile(Words a, Words b, int64_t depth, Words c) {
  using Tag = std::conditional_t<precision == Precision::int8, decltype(ints), decltype(floats)>;
  hn::Vec<Tag> sums[tile_rows * vectors];
#pragma GCC unroll 32
  for (auto& sum : sums) sum = hn::Zero(Tag());
  for (int64_t k = 0; k < depth; ++k) {
    Ints right[vectors];
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v) right[v] = hn::Load(ints, b.row(k) + v * lanes);
#pragma GCC unroll 8
    for (int r = 0; r < tile_rows; ++r) {
      const Ints left = hn::Set(ints, a.row(r)[k]);
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) {
        sums[r * vectors + v] = dot<precision>(left, right[v], sums[r * vectors + v]);
      }
    }
  }
#pragma GCC unroll 32
  for (int i = 0; i < tile_rows * vectors; ++i) {
    hn::Store(hn::BitCast(ints, sums[i]), ints, c.row(i / vectors) + i % vectors * lanes);
  }
}

/// c[tile_rows, columns] = a[tile_rows, depth] b[depth, columns], in words. Rows of `b` and `c`
/// are aligned, and `columns` is a whole number of vectors.
template <Precision precision>
HWY_NOINLINE void multiply(Words a, Words b, int64_t depth, int64_t columns, Words c) {
  // Three vectors fill the registers, unless the products need some to work in.
  constexpr bool room_for_three = precision != Precision::int8 || HWY_REGISTERS > 16;
  for (int64_t at = 0; at < columns;) {
    const int64_t left = (columns - at) / lanes;
    if (room_for_three && left >= 3 && left != 4) {
      multiply_tile<precision, 3>(a, b.from(0, at), depth, c.from(0, at));
      at += 3 * lanes;
    } else if (left >= 2) {
      multiply_tile<precision, 2>(a, b.from(0, at), depth, c.from(0, at));
      at += 2 * lanes;
    } else {
      multiply_tile<precision, 1>(a, b.from(0, at), depth, c.from(0, at));
      at += lanes;
    }
  }
}

}  // namespace herdmask::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
