// The formats with a row for each animal and frame: MOT, and a table for spreadsheets.

#include <array>

#include <fmt/format.h>
#include <opencv2/geometry.hpp>
#include <opencv2/imgproc.hpp>

#include "formats/text.h"
#include "formats/writers.h"

namespace herdmask {
namespace {

/// An apostrophe in front keeps a spreadsheet from taking text for a formula.
std::string csv_text(std::string_view text) {
  const bool formula = trimmed(text).find_first_of("=+-@") == 0 || text.find_first_of("\t\r") == 0;
  if (!formula && text.find_first_of("\",;\t\r\n") == std::string_view::npos) {
    return std::string(text);
  }
  std::string quoted = formula ? "\"'" : "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string box_columns(cv::Rect2f box) {
  return joined({box.tl(), cv::Point2f(box.size())}, "{},{}", ",");
}

std::string mot_row(const WriteContext& /*context*/, const AnnotatedImage& image,
                    const AnnotatedAnimal& animal) {
  return fmt::format("{},{},{},{:.4g},-1,-1,-1\n", *image.frame + 1, animal.id,
                     box_columns(box_of(animal)), animal.score);
}

constexpr std::string_view csv_header =
    "frame,time,image,id,label,score,area,centroid_x,centroid_y,left,top,width,height,origin\n";

std::string csv_row(const WriteContext& context, const AnnotatedImage& image,
                    const AnnotatedAnimal& animal) {
  std::string measures = animal.box ? ",,," + box_columns(*animal.box) : "0,,,,,,";
  if (!animal.mask.empty()) {
    const cv::Moments moments = cv::moments(animal.mask.pixels(), true);
    const cv::Rect box = animal.mask.box();
    measures = fmt::format("{},{:.2f},{:.2f},{}", animal.mask.area(),
                           box.x + 0.5 + moments.m10 / moments.m00,
                           box.y + 0.5 + moments.m01 / moments.m00, box_columns(box));
  }
  const FrameSource* frames = context.options.frames;
  const Origin origin = animal.mask.empty() && !animal.box ? Origin::absent : animal.origin;
  return fmt::format("{},{},{},{},{},{:.4g},{},{}\n", *image.frame,
                     frames != nullptr ? fmt::format("{:.3f}", frames->seconds(*image.frame)) : "",
                     csv_text(image.name), animal.id, csv_text(animal.label), animal.score,
                     measures, name_of(origin));
}

class TableWriter final : public FormatWriter {
 public:
  TableWriter(WriteContext& context, std::string name, std::string_view header,
              decltype(&csv_row) row)
      : FormatWriter(context), name_(std::move(name)), row_(row) {
    spool_.append(0, header);
  }

  void add(const AnnotatedImage& image) override {
    for (const AnnotatedAnimal& animal : image.animals) {
      spool_.append(0, row_(context(), image, animal));
    }
  }

  void finish() override {
    context().output.save(name_, [&](const Sink& sink) { spool_.copy(0, sink); });
  }

 private:
  std::string name_;
  decltype(&csv_row) row_;
  Spool spool_{context().output.folder()};
};

}  // namespace

std::unique_ptr<FormatWriter> mot_writer(WriteContext& context) {
  return std::make_unique<TableWriter>(context, "tracks.txt", "", mot_row);
}

std::unique_ptr<FormatWriter> csv_writer(WriteContext& context) {
  return std::make_unique<TableWriter>(context, "animals.csv", csv_header, csv_row);
}

}  // namespace herdmask
