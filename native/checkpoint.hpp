// Lets a kernel that can run for seconds on one segment be stopped by Ctrl-C.
#pragma once

#include <cstddef>
#include <functional>
#include <utility>

namespace textgauge {

// Throws if the work is to stop.
using Poll = std::function<void()>;

inline thread_local const Poll* this_thread_poll = nullptr;

// While it lives, this thread's checkpoints call `poll`.
class PollScope {
 public:
  explicit PollScope(const Poll& poll) : outer_(std::exchange(this_thread_poll, &poll)) {}
  PollScope(const PollScope&) = delete;
  ~PollScope() { this_thread_poll = outer_; }

 private:
  const Poll* outer_;
};

// Call before a pass over `steps` tokens. A short pass is not worth a look at the clock.
inline void checkpoint(size_t steps) {
  if (steps >= 4096 && this_thread_poll) (*this_thread_poll)();
}

}  // namespace textgauge
