#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>

namespace textgauge {

// Scratch memory that only grows. Unlike std::vector it initialises nothing, which at 25 tokens a
// segment would cost as much as the work.
template <class T>
class Buffer {
 public:
  // Room for `count` values. What the buffer held is lost if it has to grow.
  T* reserve(size_t count) {
    if (count > capacity_ || !data_) {
#ifdef __SANITIZE_ADDRESS__
      capacity_ = count;  // No slack for an overrun to hide in.
#else
      capacity_ = std::max(count, 2 * capacity_);
#endif
      data_.reset(new T[capacity_]);
    }
    return data_.get();
  }

  T* filled(size_t count, T value) {
    std::fill_n(reserve(count), count, value);
    return data_.get();
  }

  T* data() { return data_.get(); }
  const T* data() const { return data_.get(); }
  T& operator[](size_t index) { return data_[index]; }
  const T& operator[](size_t index) const { return data_[index]; }

 private:
  std::unique_ptr<T[]> data_;
  size_t capacity_ = 0;
};

}  // namespace textgauge
