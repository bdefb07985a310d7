// Gives libFuzzer's bytes to the parser that HERDMASK_FUZZ names. A parser may refuse them with one
// of our errors: anything else is a fault. The first inputs come from our own writers.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>

#include <ATen/ops/arange.h>
#include <nlohmann/json.hpp>
#include <opencv2/imgproc.hpp>
#include <spdlog/spdlog.h>

#include "common/environment.h"
#include "common/error.h"
#include "common/files.h"
#include "formats/brush_rle.h"
#include "formats/coco_rle.h"
#include "formats/cvat_rle.h"
#include "formats/made_frames.h"
#include "formats/read.h"
#include "formats/write.h"
#include "label_studio/config.h"
#include "nets/weights.h"
#include "scratch_folder.h"

namespace herdmask {
namespace {

namespace fs = std::filesystem;

const cv::Size size = MadeFrames::frame_size;

struct Parser {
  std::vector<std::string> seeds;
  std::function<void(std::string_view)> parse;
};

Mask disc(cv::Point centre) {
  cv::Mat1b pixels = cv::Mat1b::zeros(size);
  cv::circle(pixels, centre, 5, 255, cv::FILLED);
  return {size, pixels};
}

template <class Value>
std::string as_bytes(const std::vector<Value>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

template <class Value>
std::vector<Value> as_values(std::string_view bytes) {
  std::vector<Value> values(bytes.size() / sizeof(Value));
  bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(Value));
  return values;
}

void require(bool condition) {
  if (!condition) std::abort();
}

Parser brush_rle() {
  return {{as_bytes(to_brush_rle(disc({9, 9})))}, [](std::string_view bytes) {
            const Mask mask = from_brush_rle(as_values<std::uint8_t>(bytes), size);
            require(from_brush_rle(to_brush_rle(mask), size) == mask);
          }};
}

Parser cvat_rle() {
  const auto points = [](const Mask& mask) {
    const std::vector<int> whole = to_cvat_rle(mask);
    return std::vector<double>(whole.begin(), whole.end());
  };
  return {{as_bytes(points(disc({9, 9})))}, [points](std::string_view bytes) {
            const Mask mask = from_cvat_rle(as_values<double>(bytes), size);
            require(from_cvat_rle(points(mask), size) == mask);
          }};
}

/// The first byte chooses between the string and the list.
Parser coco_rle() {
  return {{"s" + to_coco_string(disc({9, 9})), "l" + as_bytes(to_coco_runs(disc({9, 9})))},
          [](std::string_view bytes) {
            if (bytes.empty()) return;
            const Mask mask = bytes[0] == 's'
                                  ? from_coco_string(bytes.substr(1), size)
                                  : from_coco_runs(as_values<std::uint32_t>(bytes.substr(1)), size);
            require(from_coco_string(to_coco_string(mask), size) == mask);
          }};
}

/// Changes to the header seldom keep its stated length right, so half of the time it is mended.
Parser safetensors() {
  const TensorFile file{{{"a", at::arange(6).view({2, 3})}, {"b", at::arange(4).to(at::kHalf)}},
                        {{"herdmask", "refiner"}}};
  return {{file.serialize()}, [](std::string_view given) {
            std::string bytes(given);
            if (bytes.size() > 8 && bytes.size() % 2 == 1) {
              const std::uint64_t length = bytes.rfind('}') - 7;
              std::memcpy(bytes.data(), &length, sizeof length);
            }
            std::ignore = TensorFile::parse(bytes, "the file");
          }};
}

/// A labelling config, a zero byte, and a task's data.
Parser labelling_config() {
  std::string seed =
      R"(<View><Image name="i" valueList="$cam.all[0]"/><Image name="j" value="x/$a"/>
    <PolygonLabels name="p" toName="i,j" value="$more"><Label value="Cow" alias="c"
    predicted_values="cow,ox"/></PolygonLabels><KeyPoint name="k" toName="i" smartOnly="true"/>
    <Video name="v" value="$a" frameRate="$b"/><VideoRectangle name="r" toName="v"/></View>)";
  seed += '\0';
  seed +=
      R"({"a": "\u0041.jpg", "b": 2.5e1, "cam": {"all": [["1.jpg"]]}, "more": [{"value": "Pig"}]})";
  return {{seed}, [](std::string_view bytes) {
            using namespace label_studio;
            const std::size_t end = std::min(bytes.find('\0'), bytes.size());
            const Config config = Config::parse(bytes.substr(0, end));
            const auto data = http::JsonView::of(end < bytes.size() ? bytes.substr(end + 1) : "{}");
            for (const Control& control : config.controls) choose_label(control, {"pig"}, data);
            for (const Object& object : config.objects) {
              fill_in(object.frame_rate, data);
              address_of(object, 0, data);
              std::ignore = config.labels_for(config.output_for(object.name), object.name);
            }
            config.check_usable();
          }};
}

std::string written_as(const std::string& format, const std::string& extension, bool video) {
  const ScratchFolder folder;
  const MadeFrames frames;
  AnnotationWriter writer(folder.path(), {.format = format, .frames = video ? &frames : nullptr});
  for (const int frame : {0, 1}) {
    AnnotatedImage image{{video ? "" : fmt::format("{}.jpg", frame), frame, size}};
    image.animals = {{{1, disc({9 + frame, 9})}, "pig"},
                     {{2, Mask(size)}, "cow", {}, cv::Rect2f(20, 20, 9, 9)},
                     {{3, Mask(size)}, "cow", {}, {}, {{{40, 30}}}}};
    writer.add(image);
  }
  writer.finish();
  for (const auto& entry : fs::recursive_directory_iterator(folder.path())) {
    const std::string name = entry.path().filename();
    const bool beside = name.starts_with('.') || name == "labels.json" || name == "classes.txt";
    if (name.ends_with(extension) && !beside) return read_file(entry.path());
  }
  throw Error("{} wrote no {} file", format, extension);
}

void draw(const fs::path& file, const ReadOptions& options) {
  try {
    for (const StoredImage& image : read_annotations(file, options).images) {
      // Large ones are allowed, but would leave no time for anything else.
      if (1.0 * image.size.width * image.size.height < 1e5) std::ignore = image.read();
    }
  } catch (const InputError&) {
    return;
  }
}

Parser annotations(const std::vector<std::string>& formats, const std::string& extension) {
  Parser parser{
      .parse = [folder = std::make_shared<ScratchFolder>(), extension](std::string_view bytes) {
        const fs::path file = *folder / ("00001" + extension);
        std::ofstream(file, std::ios::binary) << bytes;
        const MadeFrames frames;
        draw(file, {});
        draw(file, {.frames = &frames});
      }};
  for (const std::string& format : formats) {
    for (const bool video : {false, true})
      parser.seeds.push_back(written_as(format, extension, video));
  }
  return parser;
}

const std::map<std::string, std::function<Parser()>> parsers{
    {"brush-rle", brush_rle},
    {"cvat-rle", cvat_rle},
    {"coco-rle", coco_rle},
    {"safetensors", safetensors},
    {"config", labelling_config},
    {"coco", [] { return annotations({"coco", "coco-polygons"}, ".json"); }},
    {"cvat", [] { return annotations({"cvat", "cvat-images"}, ".xml"); }},
    {"label-studio", [] { return annotations({"label-studio", "label-studio-brush"}, ".json"); }},
    {"labelme", [] { return annotations({"labelme"}, ".json"); }},
    {"png", [] { return annotations({"png"}, ".png"); }},
    {"yolo", [] { return annotations({"yolo"}, ".txt"); }}};

Parser chosen;

}  // namespace
}  // namespace herdmask

// NOLINTBEGIN(readability-identifier-naming): these are libFuzzer's names.
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  using namespace herdmask;
  spdlog::set_level(spdlog::level::off);
  const auto found = parsers.find(from_environment({"HERDMASK_FUZZ"}));
  if (found == parsers.end()) {
    for (const auto& [name, make] : parsers) fmt::print("{}\n", name);
    std::exit(EXIT_SUCCESS);
  }
  chosen = found->second();
  const fs::path corpus = from_environment({"HERDMASK_CORPUS"});
  for (std::size_t index = 0; index < chosen.seeds.size() && !corpus.empty(); ++index)
    write_file(corpus / fmt::format("seed-{}", index), chosen.seeds[index]);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  try {
    herdmask::chosen.parse({reinterpret_cast<const char*>(bytes), count});
  } catch (const herdmask::Error&) {
    return 0;
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
