#include "formats/write.h"

#include <gmock/gmock.h>

#include "common/error.h"
#include "common/files.h"
#include "formats/made_frames.h"
#include "formats/plot.h"
#include "formats/read.h"
#include "formats/spool.h"
#include "measure/iou.h"
#include "random_mask.h"
#include "scratch_folder.h"

namespace herdmask {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

const cv::Size size = MadeFrames::frame_size;
const std::string odd_label = "K\u00FCh \"a\" <b> & 'c': #1, \\";

/// Two pieces, one with a hole, and a plain box.
AnnotatedImage pen(const std::string& name, int shift = 0) {
  cv::Mat1b pixels = box_mask(size, {2 + shift, 2, 30, 20}).full();
  pixels(cv::Rect(6 + shift, 6, 5, 5)) = 0;
  pixels(cv::Rect(20 + shift, 0, 3, 30)) = 0;
  pixels(cv::Rect(23 + shift, 0, 20, 8)) = 0;
  return {{.name = name, .size = size},
          {{{3, {size, pixels}}, odd_label}, {{7, box_mask(size, {40, 30, 24, 18})}, "pig"}}};
}

/// Polygons are simplified, but masks come back exactly.
bool same(const AnnotatedAnimal& read, const Mask& written) {
  return read.polygons.empty() ? read.mask == written : iou(read.mask, written) > 0.97;
}

void write(const fs::path& path, const std::vector<AnnotatedImage>& images,
           const WriteOptions& options = {}) {
  AnnotationWriter writer(path, options);
  for (const AnnotatedImage& image : images) writer.add(image);
  writer.finish();
}

TEST(Writers, ImagesReadBackWithTheirLabelsAndIds) {
  for (const std::string format : {"png", "coco", "coco-polygons", "cvat", "label-studio",
                                   "label-studio-brush", "labelme", "yolo"}) {
    SCOPED_TRACE(format);
    const ScratchFolder folder;
    const std::vector images{pen("barn/a.rf.2.jpg"), pen("barn/a.rf.10.jpg", 5),
                             AnnotatedImage{{.name = "empty.jpg", .size = size}}};
    for (const auto& image : images) {
      write_file(folder / "images" / image.name, encode_jpeg(Image::zeros(size)));
    }
    write(folder / "out", images, {.format = format});
    const AnnotationSet set = read_dataset(folder / "out");
    ASSERT_EQ(set.images.size(), images.size());
    for (std::size_t i = 0; i < images.size(); ++i) {
      const AnnotatedImage image = set.images[i].read();
      EXPECT_EQ(image.name, images[i].name);
      ASSERT_EQ(image.animals.size(), images[i].animals.size());
      for (std::size_t k = 0; k < image.animals.size(); ++k) {
        const AnnotatedAnimal& written = images[i].animals[k];
        EXPECT_TRUE(same(image.animals[k], written.mask));
        EXPECT_EQ(image.animals[k].label, written.label);
        EXPECT_EQ(image.animals[k].id, format == "yolo" ? static_cast<int>(k) + 1 : written.id);
      }
    }
  }
}

/// Frames 10 to 14 in steps of 2, with the pig hidden on the middle one.
std::vector<AnnotatedImage> short_track() {
  std::vector<AnnotatedImage> frames;
  for (const int frame : {10, 12, 14}) {
    frames.push_back(pen("", frame));
    frames.back().frame = frame;
  }
  frames[1].animals[1] = {{7, Mask(size), 0, Origin::absent}, "pig"};
  return frames;
}

TEST(Writers, TracksReadBackAsSeedsOnTheirFrames) {
  const MadeFrames video;
  const std::vector<AnnotatedImage> frames = short_track();
  for (const auto& [name, format] : {std::pair("out", ""),
                                     {"a.json", ""},
                                     {"a.xml", ""},
                                     {"a.ZIP", ""},
                                     {"a.zip", "coco"},
                                     {"a.xml", "cvat-images"},
                                     {"out", "labelme"},
                                     {"a.json", "label-studio"}}) {
    SCOPED_TRACE(std::string(name) + " " + format);
    const ScratchFolder folder;
    write(folder / name, frames, {.format = format, .frames = &video});
    std::vector<AnnotatedImage> seeds = read_seeds(folder / name, video);
    seeds.resize(3);
    for (std::size_t i = 0; i < seeds.size(); ++i) {
      EXPECT_EQ(seeds[i].frame, frames[i].frame);
      std::erase_if(seeds[i].animals, [](const Animal& a) { return a.origin == Origin::absent; });
      ASSERT_EQ(seeds[i].animals.size(), i == 1 ? 1U : 2U);
      for (std::size_t k = 0; k < seeds[i].animals.size(); ++k) {
        const Prompt prompt = seeds[i].animals[k].prompt();
        const Animal& written = frames[i].animals[k];
        EXPECT_EQ(seeds[i].animals[k].id, written.id);
        EXPECT_TRUE(prompt.box ? cv::Rect(*prompt.box) == written.mask.box()
                               : same(seeds[i].animals[k], written.mask));
      }
    }
  }
}

TEST(Writers, ACvatTrackIsClosedWhereverItsAnimalLeaves) {
  const ScratchFolder folder;
  const MadeFrames video;
  write(folder / "a.xml", short_track(), {.frames = &video});
  std::vector<std::pair<int, int>> closed;
  for (const AnnotatedImage& image : read_seeds(folder / "a.xml", video)) {
    for (const Animal& animal : image.animals) {
      if (animal.origin == Origin::absent) closed.emplace_back(*image.frame, animal.id);
    }
  }
  EXPECT_EQ(closed, (std::vector<std::pair<int, int>>{{12, 7}, {16, 3}, {16, 7}}));
}

TEST(Writers, TablesHaveARowForEachAnimalAndNoFormula) {
  const ScratchFolder folder;
  const MadeFrames video;
  std::vector<AnnotatedImage> frames = short_track();
  frames[0].animals[0].label = " =1+1";
  frames[2].animals[1] = {{7, box_mask(size, {4, 6, 2, 3}), 0.25F, Origin::carried}, "@a,\"b\""};
  write(folder / "a.csv", frames, {.frames = &video});
  const std::string csv = read_file(folder / "a.csv");
  EXPECT_THAT(csv, HasSubstr("\n10,0.334,,3,\"' =1+1\","));
  EXPECT_THAT(csv, HasSubstr("\n12,0.400,,7,pig,0,0,,,,,,,absent\n"));
  EXPECT_THAT(csv, HasSubstr("\n14,0.467,,7,\"'@a,\"\"b\"\"\",0.25,6,5.00,7.50,4,6,2,3,carried\n"));
  write(folder / "a.txt", frames, {.frames = &video});
  EXPECT_THAT(read_file(folder / "a.txt"), testing::EndsWith("\n15,7,4,6,2,3,0.25,-1,-1,-1\n"));
  EXPECT_THAT(read_file(folder / "a.txt"), Not(HasSubstr("13,7,")));
}

TEST(Writers, ReplaceTheirOwnFileButNeverAPersons) {
  const ScratchFolder folder;
  write(folder / "a.json", {pen("a.jpg")});
  write(folder / "a.json", {pen("b.jpg")});
  const std::string edited = read_file(folder / "a.json") + " ";
  EXPECT_THAT(edited, HasSubstr("b.jpg"));

  AnnotationWriter opened_before_the_edit(folder / "a.json");
  write_file(folder / "a.json", edited);
  EXPECT_THROW(opened_before_the_edit.finish(), InputError);
  EXPECT_THAT([&] { AnnotationWriter writer(folder / "a.json"); },
              ThrowsMessage<InputError>(HasSubstr("outside herdmask")));
  EXPECT_EQ(read_file(folder / "a.json"), edited);
}

TEST(Writers, KeepAPersonsFileInAFolderAndWriteTheRest) {
  const ScratchFolder folder;
  write(folder.path(), {pen("a.jpg"), pen("b.jpg")});
  const std::string before = read_file(folder / "b.png");
  write_file(folder / "a.png", "corrected");
  write(folder.path(), {pen("a.jpg", 1), pen("b.jpg", 1)});
  EXPECT_EQ(read_file(folder / "a.png"), "corrected");
  EXPECT_NE(read_file(folder / "b.png"), before);
  EXPECT_THROW(write(folder.path(), {pen("a.jpg")}), InputError);
}

TEST(Writers, ASecondRunIntoAFolderLeavesTheFirstsLabelsRight) {
  for (const char* format : {"png", "yolo"}) {
    const ScratchFolder folder;
    AnnotatedImage second = pen("b.jpg");
    second.animals[0].label = "goat";
    write(folder.path(), {pen("a.jpg")}, {.format = format});
    write(folder.path(), {second}, {.format = format});
    const auto images = read_seeds(folder.path(), MadeFrames({"a.jpg", "b.jpg"}));
    EXPECT_EQ(images.at(0).animals.at(0).label, odd_label) << format;
    EXPECT_THAT(images.at(1).animals,
                testing::Contains(testing::Field(&AnnotatedAnimal::label, "goat")));
  }
}

TEST(Writers, AnUnfinishedFileLeavesNothingAndANewerListIsRefused) {
  const ScratchFolder folder;
  AnnotationWriter(folder / "a.xml").add(pen("a.jpg"));
  EXPECT_TRUE(fs::is_empty(folder.path()));
  write_file(folder / ".herdmask-written", "version 2\n");
  EXPECT_THAT([&] { write(folder / "a.xml", {}); },
              ThrowsMessage<InputError>(testing::AllOf(HasSubstr("format 2"), HasSubstr("to 1"))));
}

TEST(Writers, NamesStayInsideTheFolderAndMustNotCollide) {
  const ScratchFolder folder;
  write(folder / "out", {pen("../a.jpg"), pen("C:\\farm\\b.JPG"), pen("/c.jpg"), pen("d\\e.jpg")});
  for (const char* name : {"a.png", "b.png", "c.png", "d/e.png"}) {
    EXPECT_TRUE(fs::exists(folder / "out" / name)) << name;
  }
  EXPECT_THROW(write(folder / "out", {pen("a.jpg"), pen("a.bmp")}), InputError);
}

TEST(Writers, WhatCannotBeHeldIsRefusedOnOpening) {
  const ScratchFolder folder;
  const MadeFrames video;
  EXPECT_THROW(AnnotationWriter(folder / "out", {.highest_id = 255}), LimitError);
  EXPECT_THROW(AnnotationWriter(folder / "a.png", {.frames = &video}), InputError);
  EXPECT_THROW(AnnotationWriter(folder / "a.doc"), InputError);
  EXPECT_THROW(AnnotationWriter(folder / "a", {.format = "voc"}), InputError);
  write_file(folder / "file", "x");
  EXPECT_THROW(AnnotationWriter(folder / "file/a.json"), InputError);
}

TEST(Spool, SectionsComeBackInOrderFromDisk) {
  const ScratchFolder folder;
  Spool spool(folder.path());
  std::vector<std::string> expected(3);
  for (int i = 0; i < 100; ++i) {
    const std::string text(100'000, static_cast<char>(i));
    spool.append(i % 3, text, ",");
    expected[i % 3] += (i < 3 ? "" : ",") + text;
  }
  for (int section = 0; section < 3; ++section) {
    std::string copied;
    spool.copy(section, [&](std::string_view bytes) { copied += bytes; });
    EXPECT_TRUE(copied == expected[section]);
  }
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST(Plot, SpansItsAxesAndKeepsNamesAsText) {
  const std::string svg = to_svg({.lines = {{"<script>", {{0, 0}, {5, NAN}, {20, 1}}}}});
  EXPECT_THAT(svg, HasSubstr("points='70.0,365.0 530.0,45.0 '"));
  EXPECT_THAT(svg, Not(HasSubstr("<script>")));
  EXPECT_THAT(to_svg({}), Not(HasSubstr("nan")));
}

}  // namespace
}  // namespace herdmask
