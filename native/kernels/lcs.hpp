// Longest common subsequences by Hyyrö (2004), "Bit-parallel LCS-length computation revisited".
#pragma once

#include <vector>

#include "kernels/block_masks.hpp"

namespace textgauge {

class Lcs {
 public:
  // Cost: output size x reference size / 64.
  size_t length(const Pair& pair);

  // Sets the marks of the reference tokens that are in one LCS, and leaves the others. Cost: up to three
  // times that of length(). Memory: about output size x sqrt(reference size) / 32 bytes.
  void subsequence(const Pair& pair, uint8_t* marks);

  // ROUGE-Lsum's hits (Lin 2004, section 3.2): the reference tokens that are in the LCS of their line
  // with any output line, no token counting more often than the output has it.
  size_t union_hits(const Pair& pair, const std::vector<size_t>& output_ends,
                    const std::vector<size_t>& reference_ends);

 private:
  void mark(Sequence output, Sequence reference, uint8_t* marks);

  BlockMasks masks_;
  Buffer<Word> carries_, columns_;
  Buffer<uint8_t> marks_;
  Buffer<uint32_t> unclaimed_;
};

}  // namespace textgauge
