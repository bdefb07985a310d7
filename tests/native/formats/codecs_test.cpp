#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "common/error.h"
#include "formats/brush_rle.h"
#include "formats/coco_rle.h"
#include "formats/cvat_rle.h"
#include "formats/json.h"
#include "formats/text.h"
#include "random_mask.h"

namespace herdmask {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Bytes = std::vector<std::uint8_t>;

TEST(Codecs, AllReadBackWhatTheyWrote) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    const Mask mask = random_mask(seed, seed % 20 == 0 ? 300 : 40);
    const cv::Size size = mask.image_size();
    const std::vector<int> points = to_cvat_rle(mask);
    EXPECT_EQ(from_cvat_rle(std::vector<double>(points.begin(), points.end()), size), mask) << seed;
    EXPECT_EQ(from_coco_runs(to_coco_runs(mask), size), mask) << seed;
    EXPECT_EQ(from_coco_string(to_coco_string(mask), size), mask) << seed;
    EXPECT_EQ(from_brush_rle(to_brush_rle(mask), size), mask) << seed;
  }
}

TEST(CvatRle, MatchesWhatCvatStores) {
  const Mask mask({30, 30}, drawn_mask({"##.", ".##"}).full(), {10, 20});
  EXPECT_THAT(to_cvat_rle(mask), ElementsAre(0, 2, 2, 2, 10, 20, 12, 21));
  EXPECT_THAT(to_cvat_rle(Mask({30, 30})), ElementsAre(1, 0, 0, 0, 0));
}

TEST(CvatRle, RefusesWhatIsNoMask) {
  using Points = std::vector<double>;
  for (const Points& points : {Points{0, 0, 0, 0}, Points{2, 0, 0, 0, 0}, Points{-1, 2, 0, 0, 0, 0},
                               Points{1, 5, 5, 3, 3}, Points{NAN, 0, 0, 0, 0}}) {
    EXPECT_THROW(from_cvat_rle(points, {9, 9}), InputError);
  }
}

TEST(CocoRle, RefusesDamagedStrings) {
  for (const char* text : {"", "1", "P", "4~", "ooooooooooooooooo0", "O5"}) {
    EXPECT_THROW(from_coco_string(text, {2, 2}), InputError) << text;
  }
}

TEST(BrushRle, MatchesTheSdkByteForByte) {
  EXPECT_EQ(to_brush_rle(drawn_mask({"#"})), Bytes({0, 0, 0, 4, 57, 27, 252, 127, 224}));
  EXPECT_EQ(to_brush_rle(drawn_mask({".#", "#."})),
            Bytes({0, 0, 0, 16, 57, 27, 252, 96, 19, 255, 198, 0}));
  EXPECT_EQ(to_brush_rle(drawn_mask({".....", ".###.", "..#.."})),
            Bytes({0, 0, 0, 60, 57, 27, 254, 23, 0, 183, 255, 108, 2, 63, 249, 192, 0}));
  EXPECT_EQ(to_brush_rle(box_mask({130, 130}, {0, 129, 130, 1})),
            Bytes({0, 1, 8, 16, 57, 27, 255, 255, 255, 0, 224, 192, 224, 28, 8, 31, 252}));
}

TEST(BrushRle, ReadsTheBrowsersSoftEdgesAndLiterals) {
  EXPECT_EQ(from_brush_rle(Bytes{0, 0, 0, 12, 57, 27, 252, 96, 17, 192, 71, 254}, {3, 1}),
            drawn_mask({".##"}));
  EXPECT_EQ(from_brush_rle(Bytes{0, 0, 0, 8, 57, 27, 248, 97, 66, 131, 223, 241, 128, 0}, {2, 1}),
            drawn_mask({"#."}));
}

TEST(BrushRle, RefusesAnotherSizeAnEarlyEndAndAnOverrun) {
  Bytes bytes = to_brush_rle(drawn_mask({"##"}));
  EXPECT_THAT([&] { from_brush_rle(bytes, {3, 1}); }, ThrowsMessage<InputError>(HasSubstr("3x1")));
  EXPECT_THROW(from_brush_rle(std::span(bytes).first(7), {2, 1}), InputError);
  bytes[3] = 4;
  EXPECT_THAT([&] { from_brush_rle(bytes, {1, 1}); }, ThrowsMessage<Error>(HasSubstr("overrun")));
}

TEST(Json, DepthIsLimitedButBracketsInStringsDoNotCount) {
  const auto nested = [](int n) { return std::string(n, '[') + std::string(n, ']'); };
  EXPECT_TRUE(parse_json(nested(64)).is_array());
  EXPECT_THROW(parse_json(nested(65)), LimitError);
  EXPECT_EQ(parse_json(R"(["\\", "\")" + std::string(99, '[') + "\"]").size(), 2U);
  EXPECT_THROW(parse_json(R"(["\\", )" + nested(64) + "]"), LimitError);
}

TEST(Json, ErrorsNameThePlaceAndTheKey) {
  EXPECT_THAT([] { parse_json("{\n\"a\": }"); }, ThrowsMessage<InputError>(HasSubstr("line 2")));
  EXPECT_THAT([] { parse_json("\"\xE9\""); }, ThrowsMessage<InputError>(HasSubstr("UTF-8")));
  const Json json = parse_json("\xEF\xBB\xBF{\"w\": \" 12.0\", \"h\": \"tall\"}");
  EXPECT_EQ(as_integer(member(json, "w"), "w"), 12);
  EXPECT_THAT([&] { as_number(json["h"], "h"); }, ThrowsMessage<InputError>(HasSubstr("tall")));
  EXPECT_THAT([&] { member(json, "id"); }, ThrowsMessage<InputError>(HasSubstr("\"id\"")));
}

TEST(Text, NamesSortAsPeopleCount) {
  std::vector<std::string> names{"pen10", "pen2b", "pen2", "pen02", "barn", "pen"};
  std::ranges::sort(names, natural_less);
  EXPECT_THAT(names, ElementsAre("barn", "pen", "pen02", "pen2", "pen2b", "pen10"));
}

}  // namespace
}  // namespace herdmask
