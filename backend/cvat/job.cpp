#include "cvat/job.h"

#include <algorithm>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "cvat/version.h"
#include "formats/shapes.h"
#include "geometry/image_limit.h"

namespace herdmask::cvat {
namespace {

/// Well under the 100 MB that CVAT takes in one request.
constexpr std::size_t bytes_a_request = 16 << 20;

void check_kind(const Json& job, const Json& task) {
  if (text_at(job, "type") == "ground_truth") {
    throw InputError("It is a ground-truth job, which holds only scattered frames");
  }
  if (text_at(task, "validation_mode") == "gt_pool") {
    throw InputError("Its task has honeypots, so its frames are shuffled");
  }
  if (text_at(task, "dimension") == "3d") throw InputError("It holds point clouds, not video");
}

void read_sizes(const Json& frames, Job& job) {
  for (const Json& frame : frames) {
    job.sizes.push_back(check_image_size(integer_at(frame, "width"), integer_at(frame, "height")));
  }
  if (job.sizes.empty()) throw InputError("It has no frames");
  job.size = job.sizes.front();
  if (std::ranges::count(job.sizes, job.size) == std::ssize(job.sizes)) {
    job.sizes.clear();
  } else if (std::ssize(job.sizes) != job.last - job.first + 1) {
    throw InputError("CVAT gives {} sizes for its frames {} to {}", job.sizes.size(), job.first,
                     job.last);
  }
}

}  // namespace

Job Job::read(const Api& api, Id id) {
  Job job = read_images(api, id);
  if (!job.sizes.empty()) throw InputError("Its images differ in size, so they are not one video");
  return job;
}

Job Job::read_images(const Api& api, Id id) {
  const Json about = api.get(fmt::format("/api/jobs/{}", id));
  const Json task = api.get(fmt::format("/api/tasks/{}", integer_at(about, "task_id")));
  check_kind(about, task);
  const Json meta = api.get(fmt::format("/api/jobs/{}/data/meta", id));
  const auto version = parse_version(text_at(api.get("/api/server/about"), "version"));

  Job job{.id = id,
          .key = ContentKey::of(fmt::format("{} {}", text_at(task, "created_date"), id)),
          .first = to_frame(number_at(about, "start_frame")),
          .last = to_frame(number_at(about, "stop_frame")),
          .chunk_size = std::max(to_frame(number_at(meta, "chunk_size")), 1),
          .has_own_chunks = !version || *version >= Version(2, 20)};
  read_sizes(list_at(meta, "frames"), job);
  for (const double frame : numbers_at(meta, "deleted_frames")) job.deleted.insert(to_frame(frame));
  for (const Json& label : api.list(fmt::format("/api/labels?job_id={}", id))) {
    job.labels[integer_at(label, "id")] = {text_at(label, "name"), text_at(label, "type")};
    for (const Json& attribute : list_at(label, "attributes")) {
      job.attributes[integer_at(attribute, "id")] = {flag_at(attribute, "mutable"),
                                                     text_at(attribute, "default_value")};
    }
  }
  return job;
}

Id Job::label_named(std::string_view name) const {
  std::vector<std::string> names;
  for (const auto& [label_id, label] : labels) {
    if (label.name == name) return label_id;
    names.push_back(label.name);
  }
  throw InputError("It has no label {:?}, only {}", name, names);
}

std::string Job::annotations_path() const { return fmt::format("/api/jobs/{}/annotations/", id); }

void Job::write(const Api& api, std::string_view action, const char* kind,
                std::span<const Json> objects) const {
  do {
    Json body = {{"version", 0},
                 {"tags", Json::array()},
                 {"shapes", Json::array()},
                 {"tracks", Json::array()}};
    for (std::size_t bytes = 0; !objects.empty() && bytes < bytes_a_request;) {
      bytes += body[kind].emplace_back(objects.front()).dump().size();
      objects = objects.subspan(1);
    }
    api.patch(fmt::format("{}?action={}", annotations_path(), action), body);
  } while (!objects.empty());
}

void Job::check_right_to_write(const Api& api) const { write(api, "create", "shapes", {}); }

}  // namespace herdmask::cvat
