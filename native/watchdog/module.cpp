// Ends a command that was told to stop, whatever it is busy with. This thread never needs the GIL, which a
// library's long call may hold. See model/stopping.py.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>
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
  std::mutex mutex;
  std::multiset<fs::path> drafts, empty_folders;

  std::multiset<fs::path>& of(bool if_empty) { return if_empty ? empty_folders : drafts; }
};

Litter& litter = *new Litter;  // Never destroyed, as the thread outlives the interpreter.

std::atomic<int> holds{0};

void hold(bool held) { holds += held ? 1 : -1; }

void add(const fs::path& path, bool if_empty) {
  const std::lock_guard<std::mutex> lock(litter.mutex);
  litter.of(if_empty).insert(path);
}

void discard(const fs::path& path, bool if_empty) {
  const std::lock_guard<std::mutex> lock(litter.mutex);
  auto& paths = litter.of(if_empty);
  if (const auto found = paths.find(path); found != paths.end()) paths.erase(found);
}

void end(int signal) {
  litter.mutex.lock();  // For good: whoever would begin another draft waits.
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
        for (int waits = 0; holds > 0 && waits < 1000; ++waits)
          std::this_thread::sleep_for(std::chrono::milliseconds(10));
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
