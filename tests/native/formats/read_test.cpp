#include "formats/read.h"

#include <gmock/gmock.h>

#include "common/error.h"
#include "common/files.h"
#include "formats/made_frames.h"
#include "formats/names.h"
#include "formats/yolo_classes.h"
#include "media/id_png.h"
#include "random_mask.h"
#include "scratch_folder.h"

namespace herdmask {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const cv::Size size = MadeFrames::frame_size;
const Mask square = box_mask(size, {16, 12, 16, 12});

class Readers : public testing::Test {
 protected:
  std::filesystem::path saved(const std::string& name, const std::string& text) {
    write_file(folder / name, text);
    return folder / name;
  }
  AnnotatedImage first_image(const std::string& name, const std::string& text) {
    return read_annotations(saved(name, text)).images.at(0).read();
  }
  std::vector<AnnotatedImage> seeds(const std::string& name, const std::string& text) {
    return read_seeds(saved(name, text), video);
  }
  void expect_refused(const std::string& name, const std::string& text, const std::string& cause) {
    EXPECT_THAT([&] { seeds(name, text); },
                ThrowsMessage<InputError>(testing::AllOf(HasSubstr(name), HasSubstr(cause))));
  }

  ScratchFolder folder;
  MadeFrames video;
};

std::string coco(const std::string& annotations) {
  return R"({"images": [{"id": 1, "file_name": "a.jpg", "width": 64, "height": 48}],
             "categories": [{"id": 1, "name": "cow"}], "annotations": [)" +
         annotations + "]}";
}

std::string cvat(const std::string& body) { return "<annotations>" + body + "</annotations>"; }

std::string label_studio(const std::string& regions) {
  return R"([{"data": {"photo": "/data/upload/1/0a1b2c3d-pen%201.jpg"}, "annotations": [
             {"was_cancelled": true, "result": []}, {"result": [)" +
         regions + "]}]}]";
}

TEST_F(Readers, FilesAsPeopleSaveThemGiveTheSameSquare) {
  const std::string bom = "\xEF\xBB\xBF";
  saved("pen/classes.txt", bom + "pig\r\ncow\r\n");
  const std::vector<std::pair<std::string, std::string>> files{
      {"COCO.JSON", bom + R"({"images": [{"id": "1", "file_name": "C:\\farm\\A.JPG", "width": "64",
         "height": 48.0}], "categories": [{"id": 1.0, "name": "cow"}], "annotations": [{"image_id": 1,
         "category_id": "1", "iscrowd": "0", "segmentation": ["16", 12, 32, 12, 32, 24, 16, 24]}]})"},
      {"no-extension", bom + "\r\n" + cvat(R"(<image name="a.jpg" width="64" height="48.0">
         <polygon label="cow" points=" 16,12; 32,12;32,24;16,24;"/><polyline/></image>)")},
      {"labelme.json", R"({"imagePath": "..\\x\\a.jpg", "imageWidth": "64", "imageHeight": 48,
         "shapes": [{"label": "cow", "points": [["16", 12], [32, 12], [32, 24], [16, 24]]}]})"},
      {"tasks.json", label_studio(R"({"id": "a", "type": "polygon", "value": {"points":
         [["25", 25], [50, 25], [50, 50], [25, 50]]}}, {"id": "a", "type": "labels", "value":
         {"labels": ["cow"]}}, {"type": "choices", "value": {}})")},
      {"pen/A.TXT", bom + "1 0.25 0.25\t0.5 0.25  0.5 5e-1 .25 0.5 \r\n\r\n"}};
  for (const auto& [name, text] : files) {
    const auto found = seeds(name, text);
    ASSERT_EQ(found.at(0).animals.size(), 1U) << name;
    EXPECT_EQ(found[0].animals[0].mask, square) << name;
    EXPECT_EQ(found[0].animals[0].label, "cow") << name;
  }
}

TEST_F(Readers, BoxesAndClicksBecomePrompts) {
  const cv::Rect2f box = square.box();
  const auto prompt = [&](const std::string& text) {
    return seeds("s", text)[0].animals[0].prompt();
  };
  EXPECT_EQ(prompt(coco(R"({"image_id": 1, "segmentation": [], "bbox": [16, 12, 16, 12]})")).box,
            box);
  EXPECT_EQ(seeds("s.txt", "0 0.375 0.375 0.25 0.25 0.9")[0].animals[0].box, box);
  const Prompt turned = prompt(
      cvat(R"(<image name="a"><box xtl="18" ytl="10" xbr="30" ybr="26" rotation="90"/></image>)"));
  EXPECT_EQ(cv::Rect(*turned.box), square.box());
  EXPECT_FALSE(turned.mask);
  EXPECT_THAT(prompt(label_studio(R"({"type": "keypoint", "value": {"x": 25, "y": 25}},
                {"type": "keypoint", "is_positive": false, "value": {"x": 50, "y": 50}})"))
                  .clicks,
              ElementsAre(Click{{16, 12}, true}, Click{{32, 24}, false}));
}

TEST_F(Readers, ACrowdIsVoidUnlessTheToolCallsEveryMaskOne) {
  const std::string mask =
      R"({"image_id": 1, "iscrowd": 1, "segmentation": {"size": [48, 64], "counts": [48, 96, 2928]})";
  const std::string polygon = R"({"image_id": 1, "segmentation": [[9, 9, 20, 9, 20, 20]]},)";
  const AnnotatedImage with_crowd = first_image("a.json", coco(polygon + mask + "}"));
  EXPECT_EQ(with_crowd.animals.size(), 1U);
  EXPECT_EQ(with_crowd.ignored, box_mask(size, {1, 0, 2, 48}));
  EXPECT_EQ(first_image("a.json", coco(polygon + mask + R"(, "attributes": {}})")).animals.size(),
            2U);
  EXPECT_EQ(first_image("a.json", coco(mask + "}")).animals.size(), 1U);
}

TEST_F(Readers, AGroupIsOneAnimalForEachLabel) {
  const auto animals = first_image("a.json", R"({"imageWidth": 64, "imageHeight": 48, "shapes": [
      {"label": "calf", "group_id": 0, "points": [[16, 12], [32, 12], [32, 24]]},
      {"label": "cow", "group_id": 0, "points": [[0, 0], [9, 0], [9, 9]]},
      {"label": "nose", "group_id": 0, "shape_type": "point", "points": [[17, 13]]},
      {"label": "calf", "group_id": 0, "points": [[16, 12], [32, 24], [16, 24]]}]})")
                           .animals;
  ASSERT_EQ(animals.size(), 2U);
  EXPECT_EQ(animals[0].prompt().mask, square);
  EXPECT_EQ(animals[1].label, "cow");
}

TEST_F(Readers, PngMasksInEveryUsualForm) {
  cv::Mat1b ids = square.full() / 255 * 9;
  ids.row(0) = 255;
  for (const std::string& png : {encode_id_png(ids), encode_png(ids)}) {
    const AnnotatedImage image = first_image("a.PNG", png);
    ASSERT_EQ(image.animals.size(), 1U);
    EXPECT_EQ(image.animals[0].id, 9);
    EXPECT_EQ(image.ignored, box_mask(size, {0, 0, 64, 1}));
  }
  cv::Mat1b soft;
  cv::GaussianBlur(square.full(), soft, {}, 0.6);
  Image painted = Image::zeros(size);
  painted.setTo(cv::Scalar(250, 50, 83), square.full());
  cv::Mat4b cut_out(size, {9, 9, 9, 0});
  cut_out.setTo(cv::Scalar::all(255), square.full());
  for (const cv::Mat& pixels :
       std::vector<cv::Mat>{square.full(), soft, painted, cut_out, cv::Mat1w(square.full()) * 2}) {
    const AnnotatedImage image = first_image("a.png", encode_png(pixels));
    ASSERT_EQ(image.animals.size(), 1U);
    EXPECT_EQ(image.animals[0].mask, square);
  }
  painted.setTo(id_colour(7), square.full());
  EXPECT_EQ(first_image("a.png", encode_png(painted)).animals.at(0).id, 7);
  cv::randu(painted, 0, 256);
  expect_refused("a.png", encode_png(painted), "photo");
}

TEST_F(Readers, WhiteIsAnAnimalAmongSpreadOutGreysAndGrabCutsBandIsVoid) {
  cv::Mat1b pixels = square.full();
  pixels.colRange(40, 60) = 128;
  EXPECT_EQ(first_image("a.png", encode_png(pixels)).animals.size(), 2U);
  pixels.colRange(42, 60) = 0;
  const AnnotatedImage image = first_image("a.png", encode_png(pixels));
  EXPECT_EQ(image.animals.at(0).mask, square);
  EXPECT_EQ(image.ignored.area(), 2 * 48);
}

TEST_F(Readers, CvatKeyframesAreSeedsButInterpolationAndClosingAPlainShapeAreNot) {
  const auto box = [](int frame, int keyframe, int outside) {
    return fmt::format(
        R"(<box frame="{}" keyframe="{}" outside="{}" xtl="1" ytl="1" xbr="9" ybr="9"/>)", frame,
        keyframe, outside);
  };
  std::vector<std::tuple<int, int, Origin>> found;
  for (const AnnotatedImage& image :
       seeds("a.xml", cvat("<track id='4' label='cow'>" + box(0, 1, 0) + box(1, 0, 0) +
                           box(2, 1, 1) + "</track><track id='5' label='cow'>" + box(7, 1, 0) +
                           box(8, 1, 1) + "</track>"))) {
    for (const Animal& animal : image.animals)
      found.emplace_back(*image.frame, animal.id, animal.origin);
  }
  EXPECT_THAT(found,
              ElementsAre(std::tuple(0, 5, Origin::labelled), std::tuple(2, 5, Origin::absent),
                          std::tuple(7, 6, Origin::labelled)));
}

TEST_F(Readers, GroupedMasksExportedAsShortTracksStayOneAnimal) {
  const auto mask = [](int frame, int outside) {
    return fmt::format(
        "<mask frame='{}' outside='{}' rle='0, 1' left='1' top='1' width='1' height='1'/>", frame,
        outside);
  };
  const auto found =
      seeds("a.xml", cvat("<track id='0' group_id='9'>" + mask(5, 0) + mask(6, 1) +
                          "</track><track id='1' group_id='9'>" + mask(99, 0) + "</track>"));
  ASSERT_EQ(found.size(), 2U);
  EXPECT_EQ(found[0].animals.at(0).id, 9);
  EXPECT_EQ(found[1].animals.at(0).id, 9);
}

TEST_F(Readers, AnimalsOnSeveralFramesNeedAnIdOrALabelOfTheirOwn) {
  const auto frame = [](int number, const char* first, const char* second) {
    return fmt::format(R"(<image name="frame_{:06}"><points label="{}" points="1,1"/>
                          <points label="{}" points="9,9"/></image>)",
                       number, first, second);
  };
  const auto found = seeds("a.xml", cvat(frame(3, "Daisy", "Bella") + frame(50, "Bella", "Daisy")));
  EXPECT_EQ(found.at(1).frame, 50);
  EXPECT_EQ(found[1].animals.at(0).label, "Daisy");
  EXPECT_EQ(found[1].animals[0].id, found[0].animals.at(0).id);
  expect_refused("a.xml", cvat(frame(3, "cow", "cow") + frame(50, "cow", "cow")), "which");
}

TEST_F(Readers, ALabelStudioFrameIsPlacedByItsTime) {
  const auto task = [](const char* name, int frame) {
    return fmt::format(
        R"({{"data": {{"v": "/data/upload/1/0a1b2c3d-{}"}}, "annotations": [{{"result": [
        {{"type": "videorectangle", "value": {{"sequence": [{{"frame": {}, "time": {}, "x": 25, "y": 25,
        "width": 25, "height": 25}}]}}}}]}}]}})",
        name, frame, frame / 24.0);
  };
  const auto path = saved("a.json", "[" + task("a.mp4", 1) + "," + task("b.mp4", 49) + "]");
  EXPECT_EQ(read_seeds(path, video, "b.mp4").at(0).frame, 60);
  EXPECT_THAT([&] { read_seeds(path, video, "c.mp4"); },
              ThrowsMessage<Error>(HasSubstr("2 videos")));
}

TEST_F(Readers, ASeedFindsItsFrameByName) {
  const std::string png = encode_png(square.full());
  const MadeFrames files({"0001.jpg", "0002.jpg", "IMG_7.JPG"});
  EXPECT_EQ(read_seeds(saved("0002.png", png), files)[0].frame, 1);
  EXPECT_EQ(read_seeds(saved("img_7.png", png), files)[0].frame, 2);
  EXPECT_THROW(read_seeds(saved("00000.png", png), files), InputError);
  EXPECT_EQ(seeds("00042.png", png)[0].frame, 42);
  EXPECT_EQ(seeds("barn_frame_42.png", png)[0].frame, 42);
  EXPECT_EQ(seeds("DJI_0042.png", png)[0].frame, 0);
}

TEST_F(Readers, BadSeedsAreRefusedWithTheFileAndTheCause) {
  expect_refused("00100.png", encode_png(square.full()), "past the end");
  expect_refused("a.png", encode_png(cv::Mat1b(9, 8, 1)), "8x9");
  expect_refused("a.png", encode_png(Mask(size).full()), "empty seed");
  expect_refused("a.png", encode_png(square.full()).substr(0, 70), "truncated");
  expect_refused("a.json", coco(R"({"image_id": 2})"), "image 2");
  expect_refused("a.json", coco(R"({"image_id": 1, "category_id": 4})"), "category 4");
  expect_refused("a.json", coco(R"({"image_id": 1, "segmentation": [[70, 0, 90, 0, 90, 9]]})"),
                 "no pixel");
  expect_refused("a.json", R"([{"image": "a.jpg", "label": []}])", "JSON-MIN");
  expect_refused("a.xml", "<annotations>\n<image></annotations>", "line 2");
  expect_refused("a.txt", "0 10 10 30 10 30 30", "from 0 to 1");
  expect_refused("a.zip", "PK\3\4", "damaged");
  expect_refused("a.csv", "frame,id", "expected PNG masks");
  expect_refused("a.json", "", "empty");
}

TEST_F(Readers, LimitsAreNamed) {
  std::string crowd;
  for (int i = 0; i < 251; ++i) crowd += "<points points='1,1'/>";
  EXPECT_THAT([&] { seeds("a.xml", cvat("<image name='a'>" + crowd + "</image>")); },
              ThrowsMessage<LimitError>(HasSubstr("250")));
  EXPECT_THROW(seeds("a.xml", cvat("<image name='a' width='20000' height='20000'/>")), LimitError);
  EXPECT_THROW(seeds("a.json", std::string(100'000, '[')), LimitError);
}

TEST_F(Readers, ADatasetNeedsPicturesOfTheRightSize) {
  saved("masks/pen.png", encode_png(square.full() / 255));
  saved("labels.json", R"({"pen": {"1": "goat"}})");
  EXPECT_THAT([&] { read_dataset(folder.path()); },
              ThrowsMessage<InputError>(HasSubstr("no picture")));
  saved("images/PEN.JPG", encode_jpeg(Image::zeros(size)));
  EXPECT_EQ(read_dataset(folder.path()).images.at(0).read().animals.at(0).label, "goat");
  saved("images/PEN.JPG", encode_jpeg(Image::zeros(9, 8)));
  EXPECT_THAT([&] { std::ignore = read_dataset(folder.path()).images[0].read(); },
              ThrowsMessage<InputError>(HasSubstr("8x9")));
}

TEST_F(Readers, DavisFramesOfOneNameStayWithTheirVideo) {
  for (const std::string name : {"b10", "b9"}) {
    saved("Annotations/" + name + "/00000.png", encode_png(square.full()));
    saved("JPEGImages/" + name + "/00000.jpg", encode_jpeg(Image::zeros(size)));
  }
  const Sequence last = list_sequences(folder.path()).at(1);
  EXPECT_EQ(last.name, "b10");
  EXPECT_EQ(read_dataset(folder.path()).images.at(1).file, last.frames / "00000.jpg");
  EXPECT_EQ(read_dataset(last.annotations).images.at(0).file, last.frames / "00000.jpg");
}

TEST_F(Readers, TextFilesAreYoloByWhatTheyHoldAndNotByTheirName) {
  saved("test.png", encode_png(square.full()));
  saved("camera.txt", "Pen 3, north side\n");
  saved("train.txt", "images/test.png\n");
  EXPECT_EQ(read_annotations(folder.path()).images.at(0).read().animals.at(0).mask, square);
  saved("test.txt", "0 0.375 0.375 0.25 0.25\n");
  const AnnotationSet set = read_dataset(folder.path());
  ASSERT_EQ(set.images.size(), 1U);
  EXPECT_EQ(set.images[0].read().animals.at(0).box, cv::Rect2f(square.box()));
}

TEST_F(Readers, YoloNamesInEveryUsualForm) {
  for (const char* yaml :
       {"nc: 2\nnames: ['sow''s', \"dairy cow\"]  # two\n", "names: [sow's,\n  dairy cow, ]",
        "names: {0: sow's, 1: dairy cow}", "names:\r\n- sow's # first\r\n- 'dairy cow'\r\nnc: 2",
        "a: 1\nnames:  # two\n  1: dairy cow\n  '0': sow's\npath: ."}) {
    saved("data.yaml", yaml);
    EXPECT_EQ(read_yolo_classes(folder / "labels"), (YoloClasses{{0, "sow's"}, {1, "dairy cow"}}))
        << yaml;
  }
}

TEST(Names, TheLongestAgreeingEndWinsAndATieIsRefused) {
  const NameIndex index({"a/1.jpg", "b/1.jpg", "b/2.jpg"});
  EXPECT_EQ(index.find("farm/B/1.png"), 1);
  EXPECT_EQ(index.find("0a1b2c3d-2.jpg"), 2);
  EXPECT_EQ(index.find("3.jpg"), std::nullopt);
  EXPECT_THROW(std::ignore = index.find("1.jpg"), InputError);
  EXPECT_EQ(NameIndex({"\xff.jpg", "K\u00e4lber.jpg"}).find("Ka\u0308lber.png"), 1);
}

}  // namespace
}  // namespace herdmask
