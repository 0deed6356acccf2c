#pragma once

#include "bits.hpp"
#include "buffer.hpp"
#include "kernels/sequence.hpp"

namespace textgauge {

// For each symbol, where it stands in one block of 64 reference positions. Kernels that go through
// the reference block by block need memory for one block only, however long the texts are.
class BlockMasks {
 public:
  void reset(size_t alphabet) {
    masks_.filled(alphabet, 0);
    block_ = {nullptr, 0};
  }

  // The masks of the block that starts at `first`, by symbol.
  const Word* load(Sequence reference, size_t first) {
    Word* const masks = masks_.data();
    for (Symbol symbol : block_) masks[symbol] = 0;
    block_ = reference.slice(first, std::min(reference.size, first + kWordBits));
    for (size_t j = 0; j < block_.size; ++j) masks[block_[j]] |= Word{1} << j;
    return masks;
  }

 private:
  Buffer<Word> masks_;
  Sequence block_{nullptr, 0};
};

}  // namespace textgauge
