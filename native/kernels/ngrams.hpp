// Clipped n-gram matches: for each order, the sum over n-grams of the smaller of their two counts.
#pragma once

#include "bits.hpp"
#include "buffer.hpp"
#include "kernels/sequence.hpp"

namespace textgauge {

class NgramMatcher {
 public:
  // Writes the matches of order n to matches[n - 1].
  //
  // If `marks` is given, it also sets marks[(n - 1) * output size + i] for each matched n-gram that ends
  // at i. The earliest occurrences are the matched ones, so the marks from several references add up
  // to clipping by the largest count in any of them.
  void match(const Pair& pair, size_t orders, uint32_t* matches, uint8_t* marks = nullptr);

 private:
  template <size_t kWords, bool kMark>
  void match_by_masks(const Pair& pair, size_t orders, uint32_t* matches, uint8_t* marks);
  template <size_t kWords>
  void match_by_size(const Pair& pair, size_t orders, uint32_t* matches, uint8_t* marks);
  void match_by_numbering(const Pair& pair, size_t orders, uint32_t* matches, uint8_t* marks);

  struct Slot {
    Word key;
    uint32_t number;
  };

  Buffer<Word> positions_, masks_;
  Buffer<Slot> slots_;
  Buffer<uint32_t> output_grams_, reference_grams_, unclaimed_;
};

}  // namespace textgauge
