#include "kernels/tuned/byte_weights.h"

#include <cstring>

#include "kernels/tuned/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/tuned/byte_weights.cpp"
#include <hwy/foreach_target.h>

#include "kernels/tuned/dot-inl.h"

HWY_BEFORE_NAMESPACE();
namespace herdmask::tuned::HWY_NAMESPACE {

void multiply_panels(std::int32_t* input, int64_t rows, int64_t words, std::int32_t* panels,
                     int64_t outputs, std::int32_t* output) {
  constexpr int64_t panel = ByteWeights::multiple;
  for (int64_t column = 0; column < outputs; column += panel) {
    for (int64_t row = 0; row < rows; row += tile_rows) {
      multiply<Precision::int8>({input + row * words, words}, {panels + column * words, panel},
                                words, panel, {output + row * outputs + column, outputs});
    }
  }
}

}  // namespace herdmask::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace herdmask::tuned {

HWY_EXPORT(multiply_panels);

ByteWeights::ByteWeights(const std::int8_t* bytes, std::int64_t outputs, std::int64_t inputs)
    : outputs_(outputs), words_(inputs / 4), panels_(memory_.room<std::int32_t>(outputs * words_)) {
  for (std::int64_t output = 0; output < outputs; ++output) {
    std::int32_t* column = panels_ + output / multiple * multiple * words_ + output % multiple;
    for (std::int64_t word = 0; word < words_; ++word) {
      std::memcpy(column + word * multiple, bytes + output * inputs + word * 4, 4);
    }
  }
}

void ByteWeights::multiply(void* input, std::int64_t rows, void* output) const {
  HWY_DYNAMIC_DISPATCH(multiply_panels)(static_cast<std::int32_t*>(input), rows, words_, panels_,
                                        outputs_, static_cast<std::int32_t*>(output));
}

}  // namespace herdmask::tuned
#endif
