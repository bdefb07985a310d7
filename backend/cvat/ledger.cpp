#include "cvat/ledger.h"

#include <chrono>
#include <cmath>

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>

#include "common/files.h"

namespace herdmask::cvat {
namespace {

/// Covers the files and the way that fingerprints are made.
constexpr int ledger_format = 1;
constexpr std::size_t most_backups = 10;

}  // namespace

Ledger::Ledger(const std::filesystem::path& root, const Job& job)
    : job_(job),
      folder_(root / fmt::format("job-{}-{}", job.id, job.key.hex().substr(0, 8)), ledger_format) {
  const std::filesystem::path file = folder() / "ledger.json";
  if (!std::filesystem::exists(file)) return;
  try {
    const Json saved = Json::parse(read_file(file));
    saved.at("made").get_to(made_);
    saved.at("mask_groups").get_to(mask_groups);
    saved.at("answered_tags").get_to(answered_tags);
    if (saved.contains("labelled")) saved.at("labelled").get_to(labelled);
  } catch (const Json::exception&) {
    throw InputError("{} is damaged. Delete it: earlier results will then be left as they are",
                     file.string());
  }
}

std::uint64_t Ledger::fingerprint(const Json& shape) const {
  const auto hundredths = [](double number) { return std::llround(number * 100); };
  const auto number_or_0 = [&](std::string_view key) {
    return find_member(shape, key) ? hundredths(number_at(shape, key)) : 0;
  };
  std::vector<long long> numbers{flag_at(shape, "outside"), flag_at(shape, "occluded")};
  for (const char* key : {"frame", "rotation", "z_order", "label_id", "group"}) {
    numbers.push_back(number_or_0(key));
  }
  for (const double point : numbers_at(shape, "points")) numbers.push_back(hundredths(point));

  // CVAT fills in defaults, also for an attribute that is added to the label later.
  std::map<Id, std::string> values;
  for (const Json& attribute : list_at(shape, "attributes")) {
    const auto spec = job_.attributes.find(integer_at(attribute, "spec_id"));
    std::string value = text_at(attribute, "value");
    if (spec != job_.attributes.end() && value != spec->second.default_value) {
      values[spec->first] = std::move(value);
    }
  }
  return ContentKey::of(Json::array({text_at(shape, "type"), numbers, values}).dump()).low;
}

void Ledger::back_up(const Json& annotations) const {
  const std::filesystem::path backups = folder() / "backups";
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  write_file(backups / fmt::format("{:%Y%m%dT%H%M%S}Z.json", now), annotations.dump());
  std::set<std::filesystem::path> files{std::filesystem::directory_iterator(backups), {}};
  while (files.size() > most_backups) std::filesystem::remove(files.extract(files.begin()).value());
}

void Ledger::save() const {
  const Json saved{{"made", made_},
                   {"mask_groups", mask_groups},
                   {"answered_tags", answered_tags},
                   {"labelled", labelled}};
  write_file(folder() / "ledger.json", saved.dump());
}

}  // namespace herdmask::cvat
