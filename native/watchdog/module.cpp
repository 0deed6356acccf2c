// Ends a command that was told to stop, whatever it is busy with. This thread never needs the GIL, which a
// library's long call may hold. See model/stopping.py.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <sstream>
#include <string>
#include <system_error>
#include <thread>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace textgauge {
namespace {

namespace fs = std::filesystem;

struct Litter {
  std::recursive_mutex mutex;
  std::multiset<fs::path> drafts, empty_folders;

  std::multiset<fs::path>& of(bool if_empty) { return if_empty ? empty_folders : drafts; }
};

Litter& litter = *new Litter;  // Never destroyed, as the thread outlives the interpreter.

int holds = 0;  // under the litter's mutex

// Once the end has begun, a draft may be half removed, and whoever would move it into place waits for good.
void hold(bool held) {
  const std::lock_guard<std::recursive_mutex> lock(litter.mutex);
  holds += held ? 1 : -1;
}

void add(const fs::path& path, bool if_empty) {
  const std::lock_guard<std::recursive_mutex> lock(litter.mutex);
  litter.of(if_empty).insert(path);
}

void discard(const fs::path& path, bool if_empty) {
  const std::lock_guard<std::recursive_mutex> lock(litter.mutex);
  auto& paths = litter.of(if_empty);
  if (const auto found = paths.find(path); found != paths.end()) paths.erase(found);
}

// A worker notices that we are gone only once it has started, and if it gets the GIL. Children that have left
// our group mean to outlive us. Python's resource tracker ignores this signal, and so still tidies up.
void end_children() {
#ifdef __linux__
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error), last; !error && entry != last; entry.increment(error)) {
    const pid_t process = std::atoi(entry->path().filename().c_str());
    std::string line;  // PID (NAME) STATE PARENT GROUP ...
    if (process <= 0 || !std::getline(std::ifstream(entry->path() / "stat"), line)) continue;
    std::istringstream fields(line.substr(line.rfind(')') + 1));
    char state = 0;
    pid_t parent = 0, group = 0;
    if (fields >> state >> parent >> group && parent == getpid() && group == getpgrp())
      kill(process, SIGTERM);
  }
#endif
}

void end(int signal) {
  litter.mutex.lock();  // For good: whoever would begin another draft waits.
  end_children();
  std::error_code error;
  for (const fs::path& draft : litter.drafts) {
    // Another thread may still be filling or emptying the folder.
    for (int tries = 0; tries < 1000; ++tries) {
      fs::remove_all(draft, error);
      if (!fs::exists(draft, error)) break;
    }
  }
  for (auto inner = litter.empty_folders.rbegin(); inner != litter.empty_folders.rend(); ++inner) {
    fs::remove(*inner, error);
  }
#ifndef _WIN32
  // A shell leaves its loop or script only if the signal itself ended the command.
  std::signal(signal, SIG_DFL);
  std::raise(signal);
#endif
  std::_Exit(128 + signal);
}

void watch(int pipe, const std::map<int, double>& grace) {
  std::thread([pipe, grace] {
    for (;;) {
      unsigned char signal = 0;
#ifdef _WIN32
      const auto count = _read(pipe, &signal, 1);
#else
      const auto count = read(pipe, &signal, 1);
#endif
      if (count == 0 || (count < 0 && errno != EINTR)) return;
      if (const auto found = grace.find(signal); found != grace.end()) {
        std::this_thread::sleep_for(std::chrono::duration<double>(found->second));
        // Finished files are being moved into place. Only a stalled disk takes this long.
        std::unique_lock<std::recursive_mutex> lock(litter.mutex);
        for (int waits = 0; holds > 0 && waits < 1000; ++waits) {
          lock.unlock();
          std::this_thread::sleep_for(std::chrono::milliseconds(10));
          lock.lock();
        }
        end(signal);
      }
    }
  }).detach();
}

}  // namespace
}  // namespace textgauge

NB_MODULE(_native_watchdog, module) {
  module.def("add", &textgauge::add);
  module.def("discard", &textgauge::discard);
  module.def("end", &textgauge::end);
  module.def("hold", &textgauge::hold);
  module.def("watch", &textgauge::watch);
}
