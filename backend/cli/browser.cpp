#include "cli/browser.h"

#include <array>
#include <thread>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/environment.h"

namespace herdmask::cli {

void open_in_browser(std::string address) {
  // With no display, xdg-open would start a text browser in the terminal.
  if (from_environment({"DISPLAY", "WAYLAND_DISPLAY"}).empty()) return;
  // The browser must neither keep our port open nor end with our Ctrl-C.
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (int file = STDERR_FILENO + 1; file < 256; ++file)
    posix_spawn_file_actions_addclose(&files, file);
  posix_spawnattr_t group;
  posix_spawnattr_init(&group);
  posix_spawnattr_setflags(&group, POSIX_SPAWN_SETPGROUP);

  std::string program = "xdg-open";
  const std::array<char*, 3> arguments{program.data(), address.data(), nullptr};
  pid_t child = 0;
  if (posix_spawnp(&child, program.c_str(), &files, &group, arguments.data(), environ) == 0) {
    std::thread([child] { waitpid(child, nullptr, 0); }).detach();
  }
  posix_spawnattr_destroy(&group);
  posix_spawn_file_actions_destroy(&files);
}

}  // namespace herdmask::cli
