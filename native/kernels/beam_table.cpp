#include "kernels/beam_table.hpp"

#include <cmath>
#include <cstdlib>

namespace textgauge {
namespace {

constexpr int kFar = 1 << 28;  // More than any distance.

}  // namespace

// In floating point, as sacreBLEU has it: integer arithmetic would move some rows by a column.
void Beam::reset(size_t output_size, size_t reference_size) {
  const int columns = static_cast<int>(reference_size);
  const double slope = static_cast<double>(reference_size) / static_cast<double>(output_size);
  widened_ = slope / 2 > kHalfWidth;
  const int half = widened_ ? static_cast<int>(std::ceil(slope / 2 + kHalfWidth)) : kHalfWidth;
  rows_.resize(output_size + 1);
  rows_[0] = {0, columns};
  for (int i = 1; i <= static_cast<int>(output_size); ++i) {
    const int diagonal = static_cast<int>(i * slope);
    rows_[i] = {std::max(0, diagonal - half), std::min(columns, diagonal + half - 1)};
  }
  rows_[output_size].last = columns;

  // A path through a cell k columns off the main diagonal costs at least |k| to get there, and
  // |excess - k| from there on. That is least for the k nearest to the range from 0 to `excess`.
  const int excess = columns - static_cast<int>(output_size);
  int left = -kFar, right = kFar;
  for (int i = 1; i <= static_cast<int>(output_size); ++i) {
    if (first(i) > 0) left = std::max(left, first(i) - 1 - i);
    if (last(i) < columns) right = std::min(right, last(i) + 1 - i);
  }
  const int detour = std::min(std::min(0, excess) - left, right - std::max(0, excess));
  cheapest_outside_ = std::abs(excess) + 2 * std::max(0, detour);
}

void Occurrences::reset(Sequence reference, size_t alphabet) {
  constexpr size_t kMostWords = size_t{1} << 20;
  reference_ = reference;
  stride_ = reference.size <= kWordBits ? 1 : words_for(reference.size) + 1;
  if (stride_ > 1 && alphabet * stride_ > kMostWords) {
    stride_ = 0;
    return;
  }
  Word* const masks = masks_.filled(alphabet * stride_, 0);
  for (size_t j = 0; j < reference.size; ++j) {
    masks[reference[j] * stride_ + j / kWordBits] |= Word{1} << (j % kWordBits);
  }
}

Word Occurrences::scan(size_t first, Symbol symbol) const {
  Word bits = 0;
  for (size_t k = 0; k < std::min(kWordBits, reference_.size - first); ++k) {
    bits |= Word{reference_[first + k] == symbol} << k;
  }
  return bits;
}

void BitTable::reset(const Beam& beam, const Occurrences& occurrences, size_t output_size,
                     size_t reference_size) {
  occurrences_ = &occurrences;
  output_size_ = output_size;
  reference_size_ = reference_size;
  Row* const rows = rows_.reserve(output_size + 1);
  rows[0].state = State{};
  rows[0].offset = 0;
  int offset = 0;
  for (size_t i = 1; i <= output_size; ++i) {
    if (beam.last(i) > offset + static_cast<int>(kWordBits)) offset = beam.first(i) - 1;
    // A match needs both its cell and the diagonal neighbour inside the beam.
    const int first = std::max(beam.first(i), beam.first(i - 1) + 1);
    const int last = std::min(beam.last(i), beam.last(i - 1) + 1);
    rows[i].offset = offset;
    rows[i].allowed = low_bits(last - offset) & ~low_bits(first - 1 - offset);
  }
}

inline MyersColumn::Step BitTable::advance(State& state, size_t i, Symbol symbol) const {
  const Row& row = rows_[i];
  if (const size_t slide = row.offset - rows_[i - 1].offset) {
    // Columns that enter the window are reached by insertions.
    state.base += state.column.growth(slide) + static_cast<int>(slide - std::min(slide, kWordBits));
    state.column = slide < kWordBits ? MyersColumn{~(~state.column.Pv >> slide), state.column.Mv >> slide}
                                     : MyersColumn{};
  }
  return state.column.advance(occurrences_->from(row.offset, symbol) & row.allowed);
}

inline int BitTable::distance(const State& state) const {
  return static_cast<int>(output_size_) + state.base +
         state.column.growth(reference_size_ - rows_[output_size_].offset);
}

int BitTable::fill(const Symbol* output, size_t from) {
  State state = rows_[from].state;
  for (size_t i = from + 1; i <= output_size_; ++i) {
    const MyersColumn::Step step = advance(state, i, output[i - 1]);
    rows_[i].state = state;
    rows_[i].D0 = step.D0;
    rows_[i].Ph = step.Ph;
  }
  return distance_ = distance(state);
}

int BitTable::variant(const Symbol* output, size_t from, size_t to) const {
  State state = rows_[from].state;
  if (const Word* masks = occurrences_->single_words()) {
    for (size_t i = from; i < output_size_; ++i)
      state.column.advance(masks[output[i]] & rows_[i + 1].allowed);
    return distance(state);
  }
  for (size_t i = from + 1; i <= output_size_; ++i) {
    advance(state, i, output[i - 1]);
    // Once a row runs parallel to the stored one, all later rows do.
    const State& stored = rows_[i].state;
    if (i >= to && state.column.Pv == stored.column.Pv && state.column.Mv == stored.column.Mv) {
      return distance_ + state.base - stored.base;
    }
  }
  return distance(state);
}

void PlainTable::reset(const Beam& beam, Sequence reference, size_t output_size) {
  beam_ = &beam;
  reference_ = reference;
  rows_.resize(output_size + 1);
  variant_rows_.resize(output_size + 1);
}

int PlainTable::at(const Rows& rows, size_t i, int j) const {
  if (!beam_->holds(i, j)) return kFar;
  return i == 0 ? j : rows[i][j - beam_->first(i)];
}

int PlainTable::run(Rows& rows, const Symbol* output, size_t from) const {
  for (size_t i = from + 1; i < rows.size(); ++i) {
    rows[i].clear();
    for (int j = beam_->first(i); j <= beam_->last(i); ++j) {
      const bool matches = j > 0 && output[i - 1] == reference_[j - 1];
      rows[i].push_back(
          std::min({at(rows, i - 1, j - 1) + !matches, at(rows, i - 1, j) + 1, at(rows, i, j - 1) + 1}));
    }
  }
  return rows.back().back();
}

int PlainTable::variant(const Symbol* output, size_t from, size_t) {
  variant_rows_[from] = rows_[from];
  return run(variant_rows_, output, from);
}

}  // namespace textgauge
