// Levenshtein distance by Myers (1999), "A fast bit-vector algorithm for approximate string matching
// based on dynamic programming", with the paper's variable names.
#pragma once

#include "checkpoint.hpp"
#include "kernels/block_masks.hpp"

namespace textgauge {

// 64 cells of the table along the reference, as the differences between neighbours: +1 where Pv has a
// bit, -1 where Mv has.
struct MyersColumn {
  Word Pv = kAllBits, Mv = 0;

  struct Step {
    Word D0;      // Cells that equal their diagonal neighbour.
    Word Ph, Mh;  // Cells that are one more, or one less, than before this output token.
  };

  // Takes in one output token, which matches where Eq has a bit. `plus` and `minus` tell how the cell
  // before the first one changed.
  Step advance(Word Eq, Word plus = 1, Word minus = 0) {
    const Word Xv = Eq | Mv;
    Eq |= minus;
    const Word Xh = (((Eq & Pv) + Pv) ^ Pv) | Eq;
    const Step step{Xh | Mv, Mv | ~(Xh | Pv), Pv & Xh};
    const Word Ph = step.Ph << 1 | plus, Mh = step.Mh << 1 | minus;
    Pv = Mh | ~(Xv | Ph);
    Mv = Ph & Xv;
    return step;
  }

  // How much the table grows over the first `cells` cells.
  int growth(size_t cells) const {
    return count_bits(Pv & low_bits(cells)) - count_bits(Mv & low_bits(cells));
  }
};

class EditDistance {
 public:
  // Cost: output size x reference size / 64.
  size_t operator()(const Pair& pair) {
    const Sequence output = pair.output, reference = pair.reference;
    masks_.reset(pair.alphabet);
    auto distance = static_cast<ptrdiff_t>(output.size);
    if (reference.size <= kWordBits) {
      const Word* Peq = masks_.load(reference, 0);
      MyersColumn column;
      for (Symbol symbol : output) column.advance(Peq[symbol]);
      return distance + column.growth(reference.size);
    }
    uint8_t* const carries = carries_.filled(output.size, 1);  // Bit 0 is plus, bit 1 is minus.
    for (size_t first = 0; first < reference.size; first += kWordBits) {
      checkpoint(output.size);
      const Word* Peq = masks_.load(reference, first);
      MyersColumn column;
      for (size_t i = 0; i < output.size; ++i) {
        const MyersColumn::Step step = column.advance(Peq[output[i]], carries[i] & 1, carries[i] >> 1);
        carries[i] = static_cast<uint8_t>(step.Ph >> 63 | step.Mh >> 63 << 1);
      }
      distance += column.growth(reference.size - first);
    }
    return distance;
  }

 private:
  BlockMasks masks_;
  Buffer<uint8_t> carries_;
};

}  // namespace textgauge
