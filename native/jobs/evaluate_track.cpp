#include "jobs/evaluate_track.h"

#include <algorithm>
#include <chrono>
#include <set>

#include "common/error.h"
#include "common/error_context.h"
#include "formats/read.h"
#include "formats/write.h"
#include "jobs/track.h"
#include "jobs/track_segment.h"

namespace herdmask {
namespace {

using Predictions = std::function<std::vector<Animal>(int frame)>;

std::vector<Animal> animals_of(const StoredImage& stored) {
  const AnnotatedImage image = stored.read();
  return {image.animals.begin(), image.animals.end()};
}

std::vector<Sequence> chosen_sequences(const TrackEvaluationOptions& options) {
  std::vector<Sequence> sequences = list_sequences(options.data);
  if (options.sequences.empty()) return sequences;
  std::vector<Sequence> chosen;
  for (const std::string& name : options.sequences) {
    const auto found = std::ranges::find(sequences, name, &Sequence::name);
    if (found == sequences.end()) {
      throw InputError("{} has no sequence named {:?}", options.data.string(), name);
    }
    chosen.push_back(*found);
  }
  return chosen;
}

struct Video {
  Video(const Sequence& sequence, std::optional<int> last)
      : name(sequence.name),
        frames(open_frames(sequence.frames)),
        truth(read_annotations(sequence.annotations, {.frames = frames.get()}).images) {
    if (last) {
      std::erase_if(truth, [&](const StoredImage& image) { return image.frame > last; });
    } else if (!truth.empty()) {
      truth.pop_back();
    }
    if (truth.size() < 2) {
      throw InputError("{} has no annotated frame to score, beside the seed and the last",
                       sequence.annotations.string());
    }
  }

  [[nodiscard]] Seeds first_annotations() const {
    Seeds seeds;
    std::set<int> seen;
    for (const StoredImage& image : truth) {
      for (const Animal& animal : animals_of(image)) {
        if (animal.mask.empty() || !seen.insert(animal.id).second) continue;
        seeds.push_back({*image.frame, animal.id, {.mask = animal.mask}});
      }
    }
    return seeds;
  }

  std::string name;
  std::unique_ptr<FrameSource> frames;
  std::vector<StoredImage> truth;  ///< The seed's frame, then those to be scored.
};

Predictions saved_tracks(const Video& video, const std::filesystem::path& folder) {
  std::map<int, StoredImage> saved;
  for (StoredImage& image : read_annotations(folder, {.frames = video.frames.get()}).images) {
    saved[*image.frame] = std::move(image);
  }
  return [saved = std::move(saved), folder](int frame) {
    if (!saved.contains(frame)) throw InputError("{} lacks frame {}", folder.string(), frame);
    return animals_of(saved.at(frame));
  };
}

/// All is tracked before anything is scored or written, so that the time is the tracker's alone.
Predictions new_tracks(const Video& video, const Tracking& tracking,
                       const TrackEvaluationOptions& options, SequenceEvaluation& result) {
  std::optional<AnnotationWriter> writer;
  if (!options.out.empty()) {
    writer.emplace(options.out / video.name,
                   WriteOptions{.format = "png", .frames = video.frames.get()});
  }
  Seeds seeds = video.first_annotations();
  const auto progress = [&](std::string_view, std::int64_t done, std::int64_t total) {
    if (options.progress) options.progress("Tracking " + video.name, done, total);
  };

  std::map<int, std::string> packed;
  const auto start = std::chrono::steady_clock::now();
  TrackJob job(*video.frames, std::move(seeds), tracking, {.progress = progress});
  // Stopping early, unlike a shorter range, leaves the results as they are in a whole run.
  while (const auto frame = job.next()) {
    packed[frame->index] = pack_frame(*frame);
    if (options.last && frame->index >= *options.last) break;
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  result.frames_tracked = static_cast<int>(packed.size());

  const cv::Size size = video.frames->size();
  if (writer) {
    for (const auto& [index, bytes] : packed) {
      AnnotatedImage image{{.frame = index}};
      for (const Animal& animal : unpack_frame(bytes, size).animals)
        image.animals.push_back({animal});
      writer->add(std::move(image));
    }
    writer->finish();
  }
  return [packed = std::move(packed), size](int frame) {
    const auto found = packed.find(frame);
    if (found == packed.end()) return std::vector<Animal>();
    std::vector<Animal> animals = unpack_frame(found->second, size).animals;
    // As in a file of masks, where an animal that is absent leaves no trace.
    std::erase_if(animals, [](const Animal& animal) { return animal.mask.empty(); });
    return animals;
  };
}

}  // namespace

std::vector<SequenceEvaluation> evaluate_tracking(const TrackEvaluationOptions& options,
                                                  const std::function<Tracking()>& load) {
  std::vector<Video> videos;
  for (const Sequence& sequence : chosen_sequences(options))
    videos.emplace_back(sequence, options.last);
  const Tracking tracking = options.predictions.empty() ? load() : Tracking();

  std::vector<SequenceEvaluation> results;
  for (const Video& video : videos) {
    SequenceEvaluation& result = results.emplace_back(video.name);
    const Predictions predicted = with_context(video.name, [&] {
      return options.predictions.empty() ? new_tracks(video, tracking, options, result)
                                         : saved_tracks(video, options.predictions / video.name);
    });
    TrackScorer scorer;
    for (const StoredImage& truth : std::span(video.truth).subspan(1)) {
      if (options.progress) {
        options.progress("Scoring " + video.name, result.frames_scored,
                         std::ssize(video.truth) - 1);
      }
      scorer.add(animals_of(truth), predicted(*truth.frame));
      ++result.frames_scored;
    }
    result.animals = scorer.scores();
  }
  return results;
}

}  // namespace herdmask
