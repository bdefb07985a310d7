#include "kernels/tuned/attention_head.h"

#include <cmath>
#include <cstring>
#include <numbers>

#include "kernels/parallel.h"
#include "kernels/tuned/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/tuned/attention_head.cpp"
#include <hwy/foreach_target.h>

#include "kernels/tuned/dot-inl.h"

HWY_BEFORE_NAMESPACE();
namespace herdmask::tuned::HWY_NAMESPACE {

using RowList = std::span<const float* const>;

constexpr int64_t chunk_keys = 240;  // Fits the first-level cache, with a stride that spreads well.
constexpr int64_t block_queries = 64;
constexpr float never = -1e30F;  // The score of a key that only fills up a vector.

/// The sizes of a head's packed arrays.
template <Precision precision>
struct Shape {
  explicit Shape(const AttentionHead& head)
      : words(divide_up(head.depth, per_word(precision))),
        keys(round_up(head.keys, 16)),
        key_stride(std::min(keys, chunk_keys)),
        value_stride(round_up(head.value_depth, lanes)),
        to_log2(std::numbers::log2e_v<float> / std::sqrt(static_cast<float>(head.depth))) {}

  int64_t words;
  int64_t keys;
  int64_t key_stride;
  int64_t value_stride;
  float to_log2;  ///< Scores are kept as powers of two.
};

/// 2^x for x <= 0: within 2e-7, or 1e-4 where the result is rounded to fewer bits anyway.
template <Precision precision>
HWY_INLINE Floats power_of_two(Floats x) {
  constexpr std::array fine{0.00132647422F, 0.00967365498F, 0.0555073257F,
                            0.240221552F,   0.693146966F,   1.00000006F};
  constexpr std::array rough{0.0550688896F, 0.242485573F, 0.693268457F, 0.999935979F};
  // Adding this leaves the nearest whole number in the lowest bits.
  const Floats rounder = all(0x1.8p23F);
  x = hn::Max(x, all(-60));
  const Floats whole = hn::Add(x, rounder);
  const Floats rest = hn::Sub(x, hn::Sub(whole, rounder));
  const Floats power =
      precision == Precision::float32 ? polynomial(rest, fine) : polynomial(rest, rough);
  return hn::BitCast(
      floats, hn::Add(hn::BitCast(ints, power), hn::ShiftLeft<23>(hn::BitCast(ints, whole))));
}

void mean_of(RowList rows, int64_t width, float* mean) {
  const Floats share = all(1.0F / rows.size());
  for_each_span(width, [=](auto s) HWY_ATTR {
    Floats sum = all(0);
    for (const float* row : rows) sum = hn::MulAdd(s.load(row), share, sum);
    s.store(sum, mean);
  });
}

template <Precision precision>
void pack_keys(AttentionHead& head, const Shape<precision>& shape, RowList rows) {
  thread_local Scratch scratch;
  auto* mean = scratch.room<float>(3 * head.depth);
  float* centred = mean + head.depth;
  auto* words = reinterpret_cast<std::int32_t*>(centred + head.depth);
  // Softmax ignores what all keys share, and without it their bytes go further.
  if (precision == Precision::int8) mean_of(rows, head.depth, mean);
  const auto& packed = head.packed;
  for (int64_t key = 0; key < shape.keys; ++key) {
    const float* row = rows[std::min(key, head.keys - 1)];
    words[shape.words - 1] = 0;
    if constexpr (precision == Precision::int8) {
      for_each_span(head.depth, [=](auto s) HWY_ATTR {
        s.store(hn::Mul(hn::Sub(s.load(row), s.load(mean)), all(shape.to_log2)), centred);
      });
      quantize_signed_row(centred, head.depth, reinterpret_cast<std::int8_t*>(words),
                          packed.key_steps[key], packed.key_sums[key]);
    } else if constexpr (precision == Precision::bfloat16) {
      row_to_bfloat16(row, head.depth, reinterpret_cast<std::uint16_t*>(words));
    } else {
      std::memcpy(words, row, head.depth * sizeof(float));
    }
    std::int32_t* column =
        packed.keys + key / chunk_keys * shape.words * shape.key_stride + key % chunk_keys;
    for (int64_t word = 0; word < shape.words; ++word)
      column[word * shape.key_stride] = words[word];
    packed.key_bias[key] = key < head.keys ? 0 : never;
  }
}

template <Precision precision>
void pack_values(AttentionHead& head, const Shape<precision>& shape, RowList rows) {
  float* means = head.packed.value_means;
  float* steps = head.packed.value_steps;
  if constexpr (precision == Precision::int8) {
    mean_of(rows, head.value_depth, means);
    std::fill_n(steps, shape.value_stride, 1e-12F);
    for (const float* row : rows) {
      for_each_span(head.value_depth, [=](auto s) HWY_ATTR {
        const Floats step = hn::Mul(hn::AbsDiff(s.load(row), s.load(means)), all(1.0F / 127));
        s.store(hn::Max(step, s.load(steps)), steps);
      });
    }
  }
  constexpr int bits = 32 / per_word(precision);
  for (int64_t word = 0; word < shape.keys / per_word(precision); ++word) {
    std::int32_t* out = head.packed.values + word * shape.value_stride;
    for_each_span(head.value_depth, [&](auto s) HWY_ATTR {
      Ints joined = hn::Zero(ints);
      for (int part = 0; part < per_word(precision); ++part) {
        const Floats value =
            s.load(rows[std::min(word * per_word(precision) + part, head.keys - 1)]);
        Ints low_bits = hn::BitCast(ints, value);
        if constexpr (precision == Precision::int8) {
          const Floats scaled = hn::Div(hn::Sub(value, s.load(means)), s.load_or(all(1), steps));
          low_bits = hn::And(hn::NearestInt(scaled), hn::Set(ints, 0xFF));
        } else if constexpr (precision == Precision::bfloat16) {
          low_bits = hn::PromoteTo(ints, to_bfloat16_bits(value));
        }
        joined = hn::Or(joined, hn::ShiftLeftSame(low_bits, part * bits));
      }
      hn::Store(joined, ints, out + s.at);
    });
  }
}

template <Precision precision>
void pack_as(AttentionHead& head, RowList keys, RowList values, int64_t last_repeats) {
  const Shape<precision> shape(head);
  const int64_t key_words = divide_up(shape.keys, chunk_keys) * shape.words * shape.key_stride;
  const int64_t value_words = shape.keys / per_word(precision) * shape.value_stride;
  auto& packed = head.packed;
  packed.keys = head.memory.room<std::int32_t>(key_words + value_words + 3 * shape.keys +
                                               2 * shape.value_stride);
  packed.values = packed.keys + key_words;
  packed.key_bias = reinterpret_cast<float*>(packed.values + value_words);
  packed.key_steps = packed.key_bias + shape.keys;
  packed.key_sums = packed.key_steps + shape.keys;
  packed.value_means = packed.key_sums + shape.keys;
  packed.value_steps = packed.value_means + shape.value_stride;
  pack_keys(head, shape, keys);
  pack_values(head, shape, values);
  packed.key_bias[head.keys - 1] = std::log2(static_cast<float>(last_repeats));
}

/// One query's softmax over the keys so far.
struct Running {
  RowScale scale;
  float highest = never;
  float total = 0;
};

/// Turns a row of products into scores, in place, and returns the highest.
template <Precision precision>
HWY_INLINE float to_scores(std::int32_t* products, int64_t count, const Epilogue& keys,
                           RowScale scale) {
  auto* scores = reinterpret_cast<float*>(products);
  Floats highest = all(never);
  for (int64_t at = 0; at < count; at += lanes) {
    const Span<false> s{at, lanes};
    const Floats score = precision == Precision::int8
                             ? dequantize(s, products, scale, keys)
                             : hn::MulAdd(s.load(scores), all(scale.step), s.load(keys.bias));
    highest = hn::Max(highest, score);
    s.store(score, scores);
  }
  return hn::ReduceMax(floats, highest);
}

/// Writes 2^(score - highest) as the left operand of a product, and returns their sum.
template <Precision precision>
HWY_INLINE float to_weights(const float* scores, int64_t count, float highest, std::int32_t* out) {
  // Rounding to the nearest byte would erase a long tail of small weights. Rounding each key at
  // a threshold of its own keeps their sum.
  static const auto thresholds = [] {
    std::array<float, chunk_keys> spread;
    for (int key = 0; key < chunk_keys; ++key) {
      spread[key] = 0.01F + 0.98F * std::fmod(key * std::numbers::phi_v<float>, 1.0F);
    }
    return spread;
  }();
  Floats total = all(0);
  for (int64_t at = 0; at < count; at += lanes) {
    const Span<false> s{at, lanes};
    Floats weight = power_of_two<precision>(hn::Sub(s.load(scores), all(highest)));
    if constexpr (precision == Precision::int8) {
      const Ints bytes = hn::ConvertInRangeTo(
          ints, hn::MulAdd(weight, all(highest_byte), s.load(thresholds.data())));
      s.store(to_bytes(bytes), reinterpret_cast<std::uint8_t*>(out));
      weight = hn::ConvertTo(floats, bytes);
    } else if constexpr (precision == Precision::bfloat16) {
      s.store(to_bfloat16_bits(weight), reinterpret_cast<std::uint16_t*>(out));
    } else {
      s.store(hn::BitCast(ints, weight), out);
    }
    total = hn::Add(total, weight);
  }
  return hn::ReduceSum(floats, total);
}

template <Precision precision>
void attend_block(const AttentionHead& head, RowList queries, std::span<float* const> outputs) {
  const Shape<precision> shape(head);
  const auto& packed = head.packed;
  const int64_t count = std::ssize(queries);
  thread_local Scratch scratch;
  const Words scores{scratch.room<std::int32_t>(tile_rows * (2 * chunk_keys + shape.value_stride) +
                                                block_queries * (shape.value_stride + shape.words)),
                     chunk_keys};
  const Words weights{scores.row(tile_rows), chunk_keys};
  const Words mixed{weights.row(tile_rows), shape.value_stride};
  const Words sums{mixed.row(tile_rows), shape.value_stride};
  const Words asked{sums.row(block_queries), shape.words};

  std::array<Running, block_queries> running;
  std::fill_n(sums.data, count * sums.stride, 0);
  std::fill_n(asked.data, round_up(count, tile_rows) * asked.stride, 0);
  for (int64_t q = 0; q < count; ++q) {
    running[q].scale.step = shape.to_log2;
    if constexpr (precision == Precision::int8) {
      running[q].scale =
          quantize_row(queries[q], head.depth, highest_byte, asked.row<std::uint8_t>(q));
    } else if constexpr (precision == Precision::bfloat16) {
      row_to_bfloat16(queries[q], head.depth, asked.row<std::uint16_t>(q));
    } else {
      std::memcpy(asked.row(q), queries[q], head.depth * sizeof(float));
    }
  }

  for (int64_t key = 0; key < shape.keys; key += chunk_keys) {
    const int64_t width = std::min(chunk_keys, shape.keys - key);
    const Words keys{packed.keys + key * shape.words, shape.key_stride};
    const Words values{packed.values + key / per_word(precision) * shape.value_stride,
                       shape.value_stride};
    const Epilogue of_keys{packed.key_bias + key, packed.key_steps + key, packed.key_sums + key};
    for (int64_t first = 0; first < count; first += tile_rows) {
      const int64_t rows = std::min(tile_rows, count - first);
      multiply<precision>(asked.from(first, 0), keys, shape.words, width, scores);
      // Weights are relative to the chunk's own highest score, so that bytes use their full range.
      std::array<float, tile_rows> highest;
      std::array<float, tile_rows> total;
      for (int64_t r = 0; r < rows; ++r) {
        highest[r] = to_scores<precision>(scores.row(r), width, of_keys, running[first + r].scale);
      }
      for (int64_t r = 0; r < rows; ++r) {
        total[r] = to_weights<precision>(scores.row<float>(r), width, highest[r], weights.row(r));
      }
      multiply<precision>(weights, values, width / per_word(precision), shape.value_stride, mixed);
      for (int64_t r = 0; r < rows; ++r) {
        Running& state = running[first + r];
        const float gap = highest[r] - state.highest;
        const float lesser = hn::GetLane(power_of_two<Precision::float32>(all(-std::abs(gap))));
        const float of_old = gap > 0 ? lesser : 1;
        const float of_new = gap > 0 ? 1 : lesser;
        state.highest = std::max(state.highest, highest[r]);
        state.total = state.total * of_old + total[r] * of_new;
        auto* sum = sums.row<float>(first + r);
        for (int64_t at = 0; at < shape.value_stride; at += lanes) {
          const Span<false> s{at, lanes};
          const Ints bits = s.load(mixed.row(r));
          const Floats part = precision == Precision::int8 ? hn::ConvertTo(floats, bits)
                                                           : hn::BitCast(floats, bits);
          s.store(hn::MulAdd(part, all(of_new), hn::Mul(s.load(sum), all(of_old))), sum);
        }
      }
    }
  }

  for (int64_t q = 0; q < count; ++q) {
    const Floats share = all(1 / running[q].total);
    for_each_span(head.value_depth, [&](auto s) HWY_ATTR {
      Floats value = hn::Mul(s.load(sums.row<float>(q)), share);
      if constexpr (precision == Precision::int8) {
        value = hn::MulAdd(value, s.load(packed.value_steps), s.load(packed.value_means));
      }
      s.store(value, outputs[q]);
    });
  }
}

void pack_head(AttentionHead& head, RowList keys, RowList values, int64_t last_repeats) {
  const auto pack = head.precision == Precision::int8       ? pack_as<Precision::int8>
                    : head.precision == Precision::bfloat16 ? pack_as<Precision::bfloat16>
                                                            : pack_as<Precision::float32>;
  pack(head, keys, values, last_repeats);
}

void attend_head(const AttentionHead& head, RowList queries, std::span<float* const> outputs) {
  const auto attend = head.precision == Precision::int8       ? attend_block<Precision::int8>
                      : head.precision == Precision::bfloat16 ? attend_block<Precision::bfloat16>
                                                              : attend_block<Precision::float32>;
  for (std::size_t first = 0; first < queries.size(); first += block_queries) {
    const auto count = std::min<std::size_t>(block_queries, queries.size() - first);
    attend(head, queries.subspan(first, count), outputs.subspan(first, count));
  }
}

}  // namespace herdmask::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace herdmask::tuned {

HWY_EXPORT(pack_head);
HWY_EXPORT(attend_head);

void AttentionHead::pack(std::span<const float* const> key_rows,
                         std::span<const float* const> value_rows, std::int64_t last_repeats) {
  keys = std::ssize(key_rows);
  HWY_DYNAMIC_DISPATCH(pack_head)(*this, key_rows, value_rows, last_repeats);
}

void AttentionHead::attend(std::span<const float* const> query_rows,
                           std::span<float* const> out_rows) const {
  HWY_DYNAMIC_DISPATCH(attend_head)(*this, query_rows, out_rows);
}

}  // namespace herdmask::tuned
#endif
