#include "label_studio/editor_frames.h"

#include <cmath>
#include <cstdlib>

#include "common/draft_file.h"
#include "formats/label_studio_regions.h"

namespace herdmask::label_studio {

EditorFrames::EditorFrames(const Media& media, Media::Download download,
                           const std::filesystem::path& file, double rate)
    : rate_(rate) {
  DraftFile draft(file);
  download.sink = [&](std::string_view piece) { draft.write(piece); };
  media.fetch(download);
  draft.commit();
  video_ = open_video(file);
}

double EditorFrames::duration() const {
  const int last = video_->count() - 1;
  const double span = video_->seconds(last);
  return video_->start_seconds() + span + (last > 0 ? span / last : 1 / rate_);
}

int EditorFrames::count() const { return std::max(cvRound(duration() * rate_), 1); }

ContentKey EditorFrames::key() { return video_->key().then(fmt::to_string(rate_)); }

Image EditorFrames::read(int index) {
  const int shown = frame_at(*video_, seconds_shown(index + 1, 1 / rate_));
  if (shown != last_read_) last_image_ = video_->read(shown);
  last_read_ = shown;
  return last_image_.clone();
}

double frame_rate_of(const Object& video, const http::JsonView& data) {
  constexpr double editors_default = 24;
  constexpr double highest = 1000;
  double rate = std::strtod(fill_in(video.frame_rate, data).c_str(), nullptr);
  if (!std::isfinite(rate) || rate <= 0) return editors_default;
  if (rate < 1) rate = 1 / rate;
  if (rate > highest) throw LimitError("A frameRate of {} is past the limit of {}", rate, highest);
  return rate;
}

}  // namespace herdmask::label_studio
