// A text file for each image. A line holds a class's number, then a polygon or a box (centre and
// size) in shares of the image's size, then perhaps a score or a track's id.

#include <algorithm>
#include <map>

#include "common/error_context.h"
#include "common/files.h"
#include "formats/json.h"
#include "formats/names.h"
#include "formats/readers.h"
#include "formats/text.h"
#include "formats/writers.h"
#include "formats/yolo_classes.h"
#include "geometry/id_map.h"

namespace herdmask {
namespace {

namespace fs = std::filesystem;

/// Shapes may overhang a little, but beyond this the numbers must be pixels.
constexpr double largest_share = 2;

AnnotatedAnimal read_line(std::string_view line, const YoloClasses& classes, cv::Size size) {
  std::vector<double> numbers = parse_numbers(line, " \t", "each value");
  if (numbers.size() < 5) throw InputError("A class and at least four numbers are needed");
  AnnotatedAnimal animal;
  const std::int64_t index = whole_number(numbers[0], "class");
  if (!classes.empty() && !classes.contains(index)) throw InputError("Class {} has no name", index);
  animal.label = classes.empty() ? std::to_string(index) : classes.at(index);
  if (numbers.size() % 2 == 0) {
    const bool is_id = line.find('.', line.find_last_of(" \t")) == std::string_view::npos;
    if (is_id) animal.id = to_frame(numbers.back());
    if (!is_id) animal.score = to_score(numbers.back());
    numbers.pop_back();
  }
  for (std::size_t i = 1; i < numbers.size(); ++i) {
    if (std::abs(numbers[i]) > largest_share) {
      throw InputError("{} is no share of the image's size: YOLO's run from 0 to 1", numbers[i]);
    }
    numbers[i] *= i % 2 == 1 ? size.width : size.height;
  }
  Ring points = to_points(std::span(numbers).subspan(1));
  if (points.size() == 2) {
    animal.box = cv::Rect2f(points[0] - points[1] / 2, points[0] + points[1] / 2);
  } else {
    animal.polygons = {std::move(points)};
  }
  return animal;
}

void draw_lines(std::string_view text, const YoloClasses& classes, AnnotatedImage& image) {
  image.expect_size({});
  std::vector<AnnotatedAnimal> shapes;
  std::vector<int> ids;
  for (const std::string_view line : split(text, "\r\n")) {
    if (line.starts_with('#')) continue;
    shapes.push_back(with_context(fmt::format("the line {:?}", line.substr(0, 24)),
                                  [&] { return read_line(line, classes, image.size); }));
    ids.push_back(shapes.back().id);
  }
  check_shape_ids(ids);
  for (AnnotatedAnimal& shape : shapes) image.add(std::move(shape));
}

class YoloWriter final : public FormatWriter {
 public:
  explicit YoloWriter(WriteContext& context) : FormatWriter(context) {
    // Files that are in the folder already have to keep the meaning of their numbers.
    const fs::path yaml = context.output.folder() / "data.yaml";
    if (fs::exists(yaml))
      classes_ = with_context(yaml.string(), [&] { return yolo_classes_in(yaml); });
    for (const auto& [number, name] : classes_) numbers_.emplace(name, number);
    for (const std::string& label : context.labels.names()) number_of(label);
  }

  void add(const AnnotatedImage& image) override {
    std::string text;
    for (const AnnotatedAnimal& animal : image.animals) {
      const cv::Rect2f box = box_of(animal) & cv::Rect2f({}, cv::Size2f(image.size));
      const Ring points = animal.mask.empty()
                              ? Ring{(box.tl() + box.br()) / 2, cv::Point2f(box.size())}
                              : single_ring_of(animal);
      text += std::to_string(number_of(animal.label));
      for (const cv::Point2f point : points) {
        const cv::Point2d share = share_of(point, image.size);
        fmt::format_to(std::back_inserter(text), " {:.6f} {:.6f}", share.x, share.y);
      }
      text += '\n';
    }
    saved_ |= context().output.save("labels/" + file_stem(image) + ".txt", text);
  }

  void finish() override {
    if (!saved_ || context().output.single()) return;
    std::string yaml = "train: images\nval: images\nnames:\n";
    for (const auto& [number, name] : classes_) {
      yaml += fmt::format("  {}: {}\n", number, json_string(name));
    }
    context().output.save("data.yaml", yaml);
  }

 private:
  std::int64_t number_of(const std::string& label) {
    const std::int64_t next = classes_.empty() ? 0 : classes_.rbegin()->first + 1;
    const auto [entry, is_new] = numbers_.try_emplace(label, next);
    if (is_new) classes_[next] = label;
    return entry->second;
  }

  YoloClasses classes_;
  std::map<std::string, std::int64_t> numbers_;
  bool saved_ = false;
};

}  // namespace

AnnotationSet read_yolo(const Paths& files, const fs::path& folder) {
  AnnotationSet set;
  const auto classes = std::make_shared<const YoloClasses>(read_yolo_classes(folder));
  for (const auto& [index, name] : *classes) set.labels.push_back(name);
  for (const fs::path& file : files) {
    const auto draw = [file, classes](AnnotatedImage& image) {
      const std::string bytes = read_file(file);
      draw_lines(as_utf8(bytes), *classes, image);
    };
    set.images.push_back({{file.lexically_relative(folder)}, draw, file});
  }
  return set;
}

std::unique_ptr<FormatWriter> yolo_writer(WriteContext& context) {
  return std::make_unique<YoloWriter>(context);
}

}  // namespace herdmask
