#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "checkpoint.hpp"

namespace textgauge {

// Calls worker(i) for each i below `count`, where every thread has a worker of its own from
// make_worker(). The calling thread takes part, and calls `poll` between chunks and at checkpoints; the first
// exception from either stops the loop and is rethrown.
//
// Threads live for one call. That costs some 30 microseconds each, and leaves no pool for a fork to
// break or for concurrent callers to share.
template <class MakeWorker>
void parallel_for(size_t count, size_t threads, const MakeWorker& make_worker, const Poll& poll) {
  threads = std::max<size_t>(1, std::min(threads, count));
  const size_t chunk = std::clamp<size_t>(count / (threads * 16), 1, 64);
  alignas(64) std::atomic<size_t> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
  size_t finished = 0;
  std::mutex mutex;
  std::condition_variable has_finished;

  const auto guarded = [&](const auto& work) {
    try {
      work();
    } catch (...) {
      const std::lock_guard<std::mutex> lock(mutex);
      if (!failure) failure = std::current_exception();
      failed = true;
    }
  };
  const auto run = [&](bool is_caller) {
    const Poll check = [&] {
      if (failed) throw std::exception();  // Never seen: the first failure is already recorded.
      if (is_caller) poll();
    };
    const PollScope scope(check);
    guarded([&] {
      auto worker = make_worker();
      for (size_t begin; (begin = next.fetch_add(chunk, std::memory_order_relaxed)) < count;) {
        for (size_t i = begin; i < std::min(count, begin + chunk); ++i) worker(i);
        check();
      }
    });
    const std::lock_guard<std::mutex> lock(mutex);
    ++finished;
    has_finished.notify_one();
  };

  std::vector<std::thread> others;
  others.reserve(threads - 1);
  try {
    while (others.size() + 1 < threads) others.emplace_back(run, false);
  } catch (const std::system_error&) {
    // The system allows no more threads; those that started do all the work.
  }
  run(true);
  const auto all_finish_soon = [&] {
    std::unique_lock<std::mutex> lock(mutex);
    return has_finished.wait_for(lock, std::chrono::milliseconds(50),
                                 [&] { return finished > others.size(); });
  };
  while (!all_finish_soon() && !failed) guarded(poll);
  for (std::thread& thread : others) thread.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace textgauge
