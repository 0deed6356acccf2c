// Which gold tokens Udapi's eval.F1 counts as found. Its ties are kept, since they change the counts.
#pragma once

#include <vector>

#include "kernels/lcs.hpp"

namespace textgauge {

// The symbols may be those of a whole corpus: a call's cost does not grow with the alphabet.
class Alignment {
 public:
  // Appends one longest common subsequence: the common prefix, and then the LCS of the rest.
  void common(const Pair& pair, std::vector<Symbol>& found);

  // The tokens out of focus are aligned first. These anchors, each placed as early as it can be, cut both
  // sides into gaps. Appends the focused tokens in the LCS of each pair of gaps.
  void focused(const Pair& pair, const std::vector<uint8_t>& in_focus, std::vector<Symbol>& found);

 private:
  Lcs lcs_;
  std::vector<Symbol> local_;  // By symbol. All kUnknown between calls.
  std::vector<Symbol> output_, reference_, other_output_, other_reference_, anchors_;
  Buffer<uint8_t> marks_;
};

inline Sequence sequence_of(const std::vector<Symbol>& symbols) { return {symbols.data(), symbols.size()}; }

}  // namespace textgauge
