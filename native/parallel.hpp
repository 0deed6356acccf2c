#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace textgauge {

using Poll = std::function<void()>;

// Calls worker(i) for each i below `count`, where every thread has a worker of its own from
// make_worker(). The calling thread takes part, and calls `poll` between chunks; the first exception
// from either stops the loop and is rethrown.
//
// Threads live for one call. That costs some 30 microseconds each, and leaves no pool for a fork to
// break or for concurrent callers to share.
template <class MakeWorker>
void parallel_for(size_t count, size_t threads, const MakeWorker& make_worker, const Poll& poll) {
  threads = std::max<size_t>(1, std::min(threads, count));
  const size_t chunk = std::clamp<size_t>(count / (threads * 16), 1, 64);
  alignas(64) std::atomic<size_t> next{0};
  std::exception_ptr failure;
  std::mutex failure_mutex;

  const auto run = [&](bool is_caller) {
    try {
      auto worker = make_worker();
      for (size_t begin; (begin = next.fetch_add(chunk, std::memory_order_relaxed)) < count;) {
        for (size_t i = begin; i < std::min(count, begin + chunk); ++i) worker(i);
        if (is_caller) poll();
      }
    } catch (...) {
      next.store(count);
      const std::lock_guard<std::mutex> lock(failure_mutex);
      if (!failure) failure = std::current_exception();
    }
  };

  std::vector<std::thread> others;
  others.reserve(threads - 1);
  try {
    while (others.size() + 1 < threads) others.emplace_back(run, false);
  } catch (const std::system_error&) {
    // The system allows no more threads; those that started do all the work.
  }
  run(true);
  for (std::thread& thread : others) thread.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace textgauge
