#include "treebank/alignment.hpp"

#include <iterator>

namespace textgauge {

void Alignment::common(const Pair& pair, std::vector<Symbol>& found) {
  const auto [left, right] =
      std::mismatch(pair.output.begin(), pair.output.end(), pair.reference.begin(), pair.reference.end());
  found.insert(found.end(), pair.reference.begin(), right);
  if (left == pair.output.end() || right == pair.reference.end()) return;

  output_.assign(left, pair.output.end());
  reference_.assign(right, pair.reference.end());
  if (local_.size() < pair.alphabet) local_.resize(pair.alphabet, kUnknown);
  Symbol alphabet = 1;
  for (Symbol& symbol : reference_) {
    if (local_[symbol] == kUnknown) local_[symbol] = alphabet++;
    symbol = local_[symbol];
  }
  for (Symbol& symbol : output_) symbol = local_[symbol];
  for (size_t j = 0; j < reference_.size(); ++j) local_[right[j]] = kUnknown;

  uint8_t* const marks = marks_.filled(reference_.size(), 0);
  lcs_.subsequence({sequence_of(output_), sequence_of(reference_), alphabet}, marks);
  for (size_t j = 0; j < reference_.size(); ++j) {
    if (marks[j]) found.push_back(right[j]);
  }
}

void Alignment::focused(const Pair& pair, const std::vector<uint8_t>& in_focus, std::vector<Symbol>& found) {
  const auto is_other = [&](Symbol symbol) { return !in_focus[symbol]; };
  const auto others = [&](Sequence all, std::vector<Symbol>& kept) {
    kept.clear();
    std::copy_if(all.begin(), all.end(), std::back_inserter(kept), is_other);
    return sequence_of(kept);
  };
  anchors_.clear();
  common({others(pair.output, other_output_), others(pair.reference, other_reference_), pair.alphabet},
         anchors_);

  const size_t before = found.size();
  Pair rest = pair;
  const auto gap_before = [](Symbol anchor, Sequence& side) {
    const Sequence gap = side.slice(0, std::find(side.begin(), side.end(), anchor) - side.begin());
    side = side.slice(gap.size + 1, side.size);
    return gap;
  };
  for (Symbol anchor : anchors_) {
    common({gap_before(anchor, rest.output), gap_before(anchor, rest.reference), pair.alphabet}, found);
  }
  common(rest, found);
  found.erase(std::remove_if(found.begin() + before, found.end(), is_other), found.end());
}

}  // namespace textgauge
