#include "media/image.h"

#include <gmock/gmock.h>
#include <opencv2/imgcodecs.hpp>
#include <turbojpeg.h>

#include "common/error.h"
#include "media/image_header.h"

namespace herdmask {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string saved(const std::string& extension, const cv::Mat& bgr,
                  const std::vector<int>& options = {}) {
  std::vector<std::uint8_t> bytes;
  cv::imencode(extension, bgr, bytes, options);
  return {bytes.begin(), bytes.end()};
}

Image noise(cv::Size size) {
  Image image(size);
  cv::RNG(1).fill(image, cv::RNG::UNIFORM, 0, 256);
  return image;
}

double difference(const Image& image, const cv::Vec3b& colour) {
  return cv::norm(image, Image(image.size(), colour), cv::NORM_INF);
}

TEST(Image, EveryKindDecodesToRgbAndTellsItsSize) {
  for (const char* kind : {".jpg", ".png", ".tif", ".webp", ".bmp", ".gif", ".ppm"}) {
    for (const cv::Size size : {cv::Size(1, 1), cv::Size(37, 20)}) {
      const std::string bytes = saved(kind, Image(size, {0, 0, 255}));
      EXPECT_EQ(decode_image_size(bytes), size) << kind;
      EXPECT_EQ(decode_image(bytes).size(), size) << kind;
      EXPECT_LE(difference(decode_image(bytes), {255, 0, 0}), 8) << kind;
    }
  }
  const std::string lossy = saved(".webp", noise({37, 20}), {cv::IMWRITE_WEBP_QUALITY, 50});
  EXPECT_EQ(decode_image_size(lossy), cv::Size(37, 20));
}

TEST(Image, GreyAndAlphaBecomeRgb) {
  for (const char* kind : {".jpg", ".png", ".tif", ".pgm"}) {
    EXPECT_EQ(difference(decode_image(saved(kind, cv::Mat1b(8, 8, 90))), {90, 90, 90}), 0) << kind;
  }
  for (const char* kind : {".png", ".tif", ".webp"}) {
    const Image image = decode_image(saved(kind, cv::Mat4b(8, 8, {10, 20, 30, 255})));
    EXPECT_EQ(difference(image, {30, 20, 10}), 0) << kind;
  }
}

TEST(Image, CmykJpegKeepsItsColour) {
  const cv::Mat4b inverted_inks(16, 16, {255, 128, 0, 255});
  tjhandle encoder = tj3Init(TJINIT_COMPRESS);
  tj3Set(encoder, TJPARAM_QUALITY, 95);
  tj3Set(encoder, TJPARAM_SUBSAMP, TJSAMP_444);
  unsigned char* bytes = nullptr;
  std::size_t size = 0;
  ASSERT_EQ(tj3Compress8(encoder, inverted_inks.data, 16, 0, 16, TJPF_CMYK, &bytes, &size), 0);
  EXPECT_LE(difference(decode_image({reinterpret_cast<char*>(bytes), size}), {255, 128, 0}), 3);
  tj3Free(bytes);
  tj3Destroy(encoder);
}

TEST(Image, DeepImagesAreScaledByTheBitsInUse) {
  const Image plain = decode_image(saved(".png", noise({30, 20}) * 0.8));
  for (const char* kind : {".png", ".tif", ".ppm"}) {
    for (const double white : {1023, 4095, 16383, 65535}) {
      cv::Mat deep;
      cv::Mat(noise({30, 20}) * 0.8).convertTo(deep, CV_16U, white / 255);
      EXPECT_EQ(cv::norm(decode_image(saved(kind, deep)), plain, cv::NORM_INF), 0) << kind << white;
    }
  }
}

TEST(Image, ThermalReadingsAreStretched) {
  const cv::Mat1w hundredths_of_kelvin({1, 3}, {29000, 29400, 31000});
  const cv::Mat1f celsius({1, 3}, {17, 21, 37});
  for (const std::string& bytes : {saved(".png", hundredths_of_kelvin), saved(".tif", celsius)}) {
    const Image image = decode_image(bytes);
    EXPECT_THAT((std::array{image(0)[0], image(1)[1], image(2)[2]}),
                testing::ElementsAre(0, 51, 255));
  }
}

TEST(Image, AllEightOrientationsAreTurnedAsOpenCvTurnsThem) {
  for (const char* kind : {".jpg", ".png"}) {
    for (std::uint8_t orientation = 1; orientation <= 8; ++orientation) {
      const std::vector<std::vector<std::uint8_t>> exif{{'I',         'I',  42, 0, 8, 0, 0, 0, 1,
                                                         0,           0x12, 1,  3, 0, 1, 0, 0, 0,
                                                         orientation, 0,    0,  0, 0, 0, 0, 0}};
      std::vector<std::uint8_t> file;
      cv::imencodeWithMetadata(kind, noise({40, 20}), {cv::IMAGE_METADATA_EXIF}, exif, file);
      const std::string bytes(file.begin(), file.end());
      EXPECT_EQ(decode_image_size(bytes), orientation < 5 ? cv::Size(40, 20) : cv::Size(20, 40));
      EXPECT_EQ(cv::norm(decode_image(bytes), cv::imdecode(file, cv::IMREAD_COLOR_RGB)), 0);
    }
  }
}

TEST(Image, TruncatedFilesAreRefused) {
  const Image image = noise({64, 64});
  std::vector files{saved(".jpg", image, {cv::IMWRITE_JPEG_PROGRESSIVE, 1})};
  for (const char* kind : {".jpg", ".png", ".tif", ".webp", ".bmp", ".gif", ".ppm"}) {
    files.push_back(saved(kind, image));
  }
  for (const std::string& file : files) {
    for (const double share : {0.0, 0.001, 0.01, 0.5, 0.9}) {
      EXPECT_THROW(decode_image(file.substr(0, file.size() * share)), InputError)
          << file.substr(0, 4) << share;
    }
  }
  EXPECT_THAT([] { decode_image("<html>"); }, ThrowsMessage<InputError>(HasSubstr("Not an image")));
}

TEST(Image, APngPartThatClaimsGigabytesIsNoticedBeforeDecoding) {
  std::string bytes = saved(".png", noise({8, 8}));
  EXPECT_FALSE(parse_image_header(bytes).overruns);
  bytes[bytes.find("IDAT") - 4] = 0x7F;
  EXPECT_TRUE(parse_image_header(bytes).overruns);
  EXPECT_THROW(decode_image(bytes), InputError);
}

TEST(Image, FiftyMegapixelsDecodeButTheLimitIsCheckedOnTheHeader) {
  EXPECT_EQ(decode_image(saved(".jpg", cv::Mat1b::zeros(6000, 8400))).total(), 50'400'000U);
  EXPECT_THAT([] { decode_image("P5 10001 10000 255\n"); },
              ThrowsMessage<LimitError>(HasSubstr("100 megapixels")));
}

TEST(Image, PngReadsBackAndIsKnownByItsExtension) {
  const Image image = noise({9, 5});
  EXPECT_EQ(cv::norm(decode_image(encode_png(image)), image), 0);
  EXPECT_TRUE(has_image_extension("pen/IMG_1.JPG"));
  EXPECT_FALSE(has_image_extension("pen/labels.json"));
}

}  // namespace
}  // namespace herdmask
