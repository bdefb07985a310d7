#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <random>

#include <gmock/gmock.h>
#include <opencv2/imgproc.hpp>

#include "common/error.h"
#include "common/files.h"
#include "media/frame_source.h"
#include "media/overlay.h"
#include "media/read_ahead.h"
#include "media/video_writer.h"
#include "scratch_folder.h"

namespace herdmask {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr int length = 100;
constexpr int damaged = -1;
const cv::Size size(128, 96);
const cv::Vec3b red(200, 50, 50);

/// Shows its number in binary along the top, red at the bottom left, and a moving texture.
Image numbered(int number) {
  Image texture(size.height / 4, size.width / 4);
  cv::RNG(1).fill(texture, cv::RNG::UNIFORM, 0, 256);
  Image image;
  cv::warpAffine(texture, image, cv::Matx23d(4, 0, number, 0, 4, 0), size, cv::INTER_LINEAR,
                 cv::BORDER_WRAP);
  for (int bit = 0; bit < 8; ++bit) {
    image(cv::Rect(16 * bit, 0, 16, 16)).setTo(cv::Scalar::all((number >> bit & 1) * 255));
  }
  image(cv::Rect(0, 64, 32, 32)).setTo(red);
  return image;
}

int number_on(const Image& image) {
  if (image.empty()) return damaged;
  int number = 0;
  for (int bit = 0; bit < 8; ++bit) number |= (image(8, 16 * bit + 8)[1] > 127 ? 1 : 0) << bit;
  return number;
}

std::vector<int> counting(int count, int from = 0) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), from);
  return numbers;
}

/// The number shown on each frame, once seen to have the same pixels in any order of reading.
std::vector<int> numbers_in(const std::filesystem::path& file) {
  const auto video = open_frames(file);
  std::vector<Image> forwards;
  std::vector<int> numbers(video->count());
  for (int index = 0; index < video->count(); ++index) {
    numbers[index] = number_on(forwards.emplace_back(video->read(index)));
  }
  std::vector<int> backwards = counting(video->count());
  std::ranges::reverse(backwards);
  std::vector<int> shuffled = backwards;
  std::ranges::shuffle(shuffled, std::mt19937(1));
  for (const std::vector<int>& order : {backwards, shuffled}) {
    const auto again = open_frames(file);
    for (const int index : order) {
      const Image image = again->read(index);
      EXPECT_TRUE(image.size() == forwards[index].size() &&
                  (image.empty() || cv::norm(image, forwards[index], cv::NORM_INF) == 0))
          << "frame " << index << " shows " << number_on(image) << ", not " << numbers[index];
    }
  }
  return numbers;
}

class Video : public testing::Test {
 protected:
  std::filesystem::path ffmpeg(const std::string& arguments, const std::string& name) {
    const auto command = fmt::format("cd '{}' && '{}' -v error -y {} {}", folder.path().string(),
                                     FFMPEG, arguments, name);
    // NOLINTNEXTLINE(bugprone-command-processor): the command is the test's own.
    EXPECT_EQ(std::system(command.c_str()), 0) << command;
    return folder / name;
  }

  std::filesystem::path encode(const std::string& options, const std::string& name) {
    std::string pixels;
    for (int i = 0; i < length; ++i) pixels.append(numbered(i).ptr<char>(), size.area() * 3UL);
    write_file(folder / "rgb", pixels);
    return ffmpeg(
        "-f rawvideo -pix_fmt rgb24 -s 128x96 -i rgb -threads 1 -pix_fmt yuv420p " + options, name);
  }

  ScratchFolder folder;
};

const std::string h264 = "-c:v libx264 -g 10 -sc_threshold 0 -b_strategy 0 -bf 2 ";
const std::string hevc = "-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=10 ";

struct Coding {
  std::string name;
  std::string options;
};
void PrintTo(const Coding& coding, std::ostream* out) { *out << coding.name; }

class WholeVideo : public Video, public testing::WithParamInterface<Coding> {};

TEST_P(WholeVideo, GivesEachFrameItsNumberAndTime) {
  const auto file = encode(GetParam().options, GetParam().name);
  EXPECT_EQ(numbers_in(file), counting(length));
  EXPECT_NEAR(open_video(file)->seconds(50), 2.0, 1e-3);
}

INSTANTIATE_TEST_SUITE_P(
    , WholeVideo,
    testing::Values(Coding{"h264.mp4", h264}, Coding{"h264.mkv", h264}, Coding{"h264.ts", h264},
                    Coding{"h264.avi", h264}, Coding{"raw.h264", h264}, Coding{"hevc.mp4", hevc},
                    Coding{"raw.hevc", hevc}, Coding{"camera.mp4", h264 + "-f vob"},
                    Coding{"open-groups.mp4", h264 + "-x264-params open-gop=1"},
                    Coding{"one-group.mp4", "-c:v libx264 -g 999 -sc_threshold 0"},
                    Coding{"refreshed.mp4",
                           "-c:v libx264 -g 30 -bf 0 -refs 1 -intra-refresh 1 -sc_threshold 0"},
                    Coding{"fragments.mp4", h264 + "-movflags frag_keyframe+empty_moov"},
                    Coding{"interlaced.ts", h264 + "-vf setfield=tff -flags +ildct"},
                    Coding{"ten-bits.mp4", h264 + "-pix_fmt yuv422p10le"},
                    Coding{"mpeg4.avi", "-c:v mpeg4 -q:v 3 -bf 2"},
                    Coding{"jpeg.avi", "-c:v mjpeg -pix_fmt yuvj420p"}));

class DamagedVideo : public WholeVideo {};

TEST_P(DamagedVideo, SkipsTheStretchAndKeepsLaterNumbers) {
  const auto file = encode(GetParam().options, GetParam().name);
  std::string bytes = read_file(file);
  std::fill_n(bytes.begin() + std::ssize(bytes) * 4 / 10, bytes.size() / 8, '\0');
  write_file(file, bytes);

  const std::vector<int> numbers = numbers_in(file);
  ASSERT_EQ(numbers.size(), length);
  EXPECT_THAT(std::ranges::count(numbers, damaged),
              testing::AllOf(testing::Ge(5), testing::Le(45)));
  for (int index = 0; index < length; ++index) {
    EXPECT_THAT(numbers[index], testing::AnyOf(index, damaged));
  }
}

INSTANTIATE_TEST_SUITE_P(, DamagedVideo,
                         testing::Values(Coding{"h264.mp4", h264}, Coding{"hevc.mp4", hevc},
                                         Coding{"h264.ts", h264},
                                         Coding{"h264.mkv", h264 + "-cluster_time_limit 300"},
                                         Coding{"mpeg4.avi", "-c:v mpeg4 -q:v 3"}));

TEST_F(Video, ACopyCutShortEndsInDamagedFrames) {
  const auto file = encode(h264 + "-movflags faststart", "a.mp4");
  std::filesystem::resize_file(file, std::filesystem::file_size(file) / 2);
  const std::vector<int> numbers = numbers_in(file);
  ASSERT_EQ(numbers.size(), length);
  EXPECT_EQ(numbers[20], 20);
  EXPECT_EQ(numbers[70], damaged);
}

TEST_F(Video, FramesBeforeAnEditAreNotCounted) {
  encode(h264, "whole.mp4");
  EXPECT_EQ(numbers_in(ffmpeg("-ss 0.6 -i whole.mp4 -c copy", "cut.mp4")), counting(85, 15));
}

TEST_F(Video, FramesBeforeTheFirstKeyFrameAreNotCounted) {
  encode(h264, "whole.mp4");
  EXPECT_EQ(numbers_in(ffmpeg("-i whole.mp4 -ss 0.5 -c copy -copyinkf", "cut.ts")),
            counting(80, 20));
}

TEST_F(Video, StampsInTheOrderOfStorageDoNotShuffleFrames) {
  encode(h264, "whole.mp4");
  EXPECT_EQ(numbers_in(ffmpeg("-i whole.mp4 -c copy -bsf:v setts=pts=N*512:dts=N*512", "a.mp4")),
            counting(length));
}

TEST_F(Video, RecordingsJoinedEndToEndCountOn) {
  const std::string one = read_file(encode(h264, "one.ts"));
  write_file(folder / "two.ts", one + one);
  const std::vector<int> numbers = numbers_in(folder / "two.ts");
  ASSERT_EQ(numbers.size(), 2 * length);
  EXPECT_EQ(numbers[150], 50);
}

TEST_F(Video, AVariableRateChangesTimesButNotNumbers) {
  for (const std::string name : {"a.mp4", "a.mkv", "a.ts"}) {
    const auto file = encode(h264 + "-vf 'setpts=PTS+gte(N\\,50)*25' -fps_mode passthrough", name);
    EXPECT_EQ(numbers_in(file), counting(length));
    const auto video = open_video(file);
    EXPECT_NEAR(video->seconds(49), 1.96, 1e-3);
    EXPECT_NEAR(video->seconds(50), 3.0, 1e-3);
    const double start = video->start_seconds();
    EXPECT_EQ(frame_at(*video, start + 2.9), 49);
    EXPECT_EQ(frame_at(*video, start + 3.0), 50);
    EXPECT_EQ(frame_at(*video, -1), 0);
    EXPECT_EQ(frame_at(*video, 99), length - 1);
  }
}

TEST_F(Video, IsTurnedUprightAsFfmpegDoes) {
  encode(h264, "level.mp4");
  for (const int degrees : {90, 180, 270}) {
    const auto file =
        ffmpeg(fmt::format("-display_rotation {} -i level.mp4 -c copy", degrees), "a.mp4");
    const Image expected = read_image(ffmpeg("-i a.mp4 -frames:v 1", "a.png"));
    const auto video = open_video(file);
    ASSERT_EQ(video->size(), expected.size());
    EXPECT_LT(cv::norm(video->read(0), expected, cv::NORM_L1) / size.area(), 3);
    EXPECT_NE(video->key(), open_video(folder / "level.mp4")->key());
  }
}

TEST_F(Video, OddSizesAreWholeToTheLastPixel) {
  const auto file = encode("-vf crop=31:29:0:65 -c:v libvpx-vp9 -frames:v 2", "a.webm");
  const Image image = open_video(file)->read(1);
  ASSERT_EQ(image.size(), cv::Size(31, 29));
  EXPECT_LE(cv::norm(image, Image(image.size(), red), cv::NORM_INF), 4);
}

TEST_F(Video, FollowsTheColourMatrixAndRangeUnlessToldToDoAsCvat) {
  const auto colour = [](const auto& video) { return video->read(0)(80, 16); };
  EXPECT_LE(
      cv::norm(colour(open_video(encode(hevc + "-color_range pc", "full.mp4"))), red, cv::NORM_INF),
      4);
  const auto file = encode(h264 + "-colorspace bt709", "hd.mp4");
  EXPECT_LE(cv::norm(colour(open_video(file)), red, cv::NORM_INF), 4);
  EXPECT_LE(cv::norm(colour(open_video(file, {.force_bt601 = true})), cv::Vec3b(184, 30, 48),
                     cv::NORM_INF),
            4);
}

TEST_F(Video, WhatIsNoVideoIsRefused) {
  encode(h264, "real.ts");
  write_file(folder / "empty.mp4", "");
  write_file(folder / "notes.txt", std::string(5000, 'a'));
  write_file(folder / "photo.jpg", encode_jpeg(numbered(0)));
  write_file(folder / "list.mp4", "ffconcat version 1.0\nfile real.ts\n");
  write_file(folder / "list.m3u8",
             "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nreal.ts\n#EXT-X-ENDLIST\n");
  for (const char* name : {"empty.mp4", "notes.txt", "photo.jpg", "list.mp4", "list.m3u8"}) {
    EXPECT_THAT([&] { open_frames(folder / name); },
                ThrowsMessage<InputError>(HasSubstr("is not a video")))
        << name;
  }
  EXPECT_THAT([&] { open_frames(ffmpeg("-f lavfi -i sine=d=0.2", "sound.mp4")); },
              ThrowsMessage<InputError>(HasSubstr("holds no video")));
  EXPECT_THAT([&] { open_frames("concat:" + (folder / "real.ts").string()); },
              ThrowsMessage<InputError>(HasSubstr("No such file")));
}

TEST_F(Video, WhatIsWrittenReadsBackWithItsTimes) {
  const auto file = folder / "pen 3: 100%d.mp4";
  VideoWriter writer(file, {127, 95});
  for (int i = 0; i < 20; ++i) writer.write(numbered(i)({0, 0, 127, 95}), 7 + 0.01 * i * i);
  writer.finish();
  EXPECT_EQ(numbers_in(file), counting(20));
  const auto video = open_video(file);
  EXPECT_EQ(video->size(), size);
  EXPECT_NEAR(video->seconds(10), 1.0, 1e-3);
  EXPECT_LE(cv::norm(video->read(0)(80, 16), red, cv::NORM_INF), 6);
}

TEST_F(Video, AFullDiskIsReported) {
  EXPECT_THAT(
      [] {
        VideoWriter writer("/dev/full", size);
        writer.write(numbered(0), 0);
        writer.finish();
      },
      ThrowsMessage<Error>(HasSubstr("No space left")));
}

class Frames : public Video {
 protected:
  Frames() {
    for (int i = 0; i < 12; ++i) {
      write_file(folder / fmt::format("pen{}.JPG", i), encode_jpeg(numbered(i)));
    }
  }
};

TEST_F(Frames, ComeInNaturalOrderAndADamagedOneKeepsItsNumber) {
  const ContentKey whole = open_frames(folder.path())->key();
  write_file(folder / "._pen3.JPG", "what macOS leaves");
  write_file(folder / "pen3.json", "{}");
  EXPECT_EQ(open_frames(folder.path())->key(), whole);
  write_file(folder / "pen0.JPG", "");
  std::vector<int> expected = counting(12);
  expected[0] = damaged;
  EXPECT_EQ(numbers_in(folder.path()), expected);
  EXPECT_NE(open_frames(folder.path())->key(), whole);
}

TEST_F(Frames, OfAnotherSizeOrWithOneNameAreRefused) {
  write_file(folder / "pen5.JPG", encode_jpeg(Image(10, 20, red)));
  EXPECT_THAT([&] { open_frames(folder.path())->key(); },
              ThrowsMessage<InputError>(HasSubstr("pen5.JPG is 20x10")));
  write_file(folder / "pen5.png", encode_png(numbered(5)));
  EXPECT_THAT([&] { open_frames(folder.path()); },
              ThrowsMessage<InputError>(HasSubstr("both pen5.JPG and pen5.png")));
}

TEST_F(Frames, AreReadAheadThroughChangesOfPlanAndFailures) {
  const auto frames = open_frames(folder.path());
  const std::vector up{0, 2, 4, 6};
  const std::vector down{11, 10, 9};
  std::filesystem::remove(folder / "pen6.JPG");
  ReadAhead ahead(*frames);
  EXPECT_EQ(number_on(ahead.read(up)), 0);
  EXPECT_EQ(number_on(ahead.read(std::span(up).subspan(1))), 2);
  EXPECT_EQ(number_on(ahead.read(down)), 11);
  EXPECT_EQ(number_on(ahead.read(std::span(up).subspan(2))), 4);
  EXPECT_THROW(ahead.read(std::span(up).subspan(3)), InputError);
}

TEST(Overlay, ColoursEachAnimalDifferentlyAndLeavesTheRest) {
  const cv::Vec3b grey(90, 90, 90);
  Image image(size, grey);
  const cv::Mat1b block(50, 50, 255);
  const std::vector<Animal> animals{
      {1, Mask(size, block, {5, 40})}, {2, Mask(size, block, {70, 40})}, {3, Mask(size)}};
  draw_overlay(image, animals, "7");
  EXPECT_NE(image(45, 10), grey);
  EXPECT_NE(image(45, 75), grey);
  EXPECT_NE(image(45, 10), image(45, 75));
  EXPECT_EQ(image(45, 62), grey);
}

}  // namespace
}  // namespace herdmask
