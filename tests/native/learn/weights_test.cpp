#include "nets/weights.h"

#include <gtest/gtest.h>

#include "common/error.h"

namespace herdmask {
namespace {

/// A file of eight bytes of data, with a tensor of bytes for each shape and place.
TensorFile parse(const std::vector<std::pair<std::string, std::string>>& tensors) {
  std::string header = R"({"__metadata__":{})";
  for (const auto& [shape, place] : tensors) {
    header += fmt::format(R"(,"{}":{{"dtype":"U8","shape":{},"data_offsets":{}}})", header.size(),
                          shape, place);
  }
  header += '}';
  const std::uint64_t length = header.size();
  return TensorFile::parse(
      std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + "12345678",
      "f");
}

TEST(TensorFile, TakesEmptyTensorsAndScalars) {
  EXPECT_EQ(parse({{"[0,3]", "[0,0]"}, {"[]", "[0,1]"}, {"[7]", "[1,8]"}}).tensors.size(), 3);
}

TEST(TensorFile, RefusesSizesAndPlacesThatAreNoWholeNumbers) {
  for (const char* number : {"1e90", "-8", "8.5", "18446744073709551615", "\"8\""}) {
    EXPECT_THROW(parse({{"[8]", fmt::format("[0,{}]", number)}}), InputError) << number;
    EXPECT_THROW(parse({{fmt::format("[{}]", number), "[0,8]"}}), InputError) << number;
  }
}

TEST(TensorFile, RefusesOverflowingStridesAndSharedBytes) {
  EXPECT_THROW(parse({{"[0,4294967296,4294967296]", "[0,0]"}}), InputError);
  EXPECT_THROW(parse({{"[8]", "[0,8]"}, {"[8]", "[0,8]"}}), InputError);
}

}  // namespace
}  // namespace herdmask
