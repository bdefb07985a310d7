#include "cli/tracker_options.h"

#include <map>

#include "common/error.h"
#include "common/files.h"

namespace herdmask::cli {
namespace {

const std::map<std::string, Learning> ways_to_learn{{"off", Learning::off},
                                                    {"labels", Learning::labels},
                                                    {"pseudo-labels", Learning::pseudo_labels}};

}  // namespace

void add_tracker_options(CLI::App& command, TrackerOptions& options) {
  add_model_options(command, options.model);
  const std::string group = "MODEL";
  command.add_option("--learn", options.learn, "What the head learns from while it tracks")
      ->check(CLI::IsMember(ways_to_learn))
      ->group(group);
  command.add_option("--finder", options.finder, "Start the head from a file of `train finder`")
      ->group(group);
  command
      .add_flag("--head-alone", options.head_alone,
                "Outline with the head, without SAM's memory or decoder")
      ->group(group);
}

Tracking load_tracking(const TrackerOptions& options) {
  PropagatorOptions chosen{ways_to_learn.at(options.learn), options.head_alone};
  if (!options.finder.empty()) {
    chosen.finder = read_file(options.finder);
    chosen.finder_origin = options.finder;
    if (chosen.finder.empty()) throw InputError("{} is empty, and so is no finder", options.finder);
  }
  return tracking_with(load_model(options.model), chosen);
}

}  // namespace herdmask::cli
