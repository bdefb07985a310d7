#pragma once

#include "common/progress.h"

namespace herdmask::cli {

/// Shows progress and the time left on stderr: a bar on a terminal, and an occasional line in a
/// log.
Progress progress_bar();

/// The same, and from now on Ctrl-C or SIGTERM makes it throw Cancelled, so that the work can
/// save its state. A second one ends the process at once.
Progress interruptible_progress_bar();

}  // namespace herdmask::cli
