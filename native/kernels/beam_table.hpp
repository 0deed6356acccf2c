// TER's edit distance, which sacreBLEU restricts to a beam around the table's diagonal. Row i of the
// table stands for the first i output tokens, column j for the first j reference tokens.
#pragma once

#include <vector>

#include "kernels/edit_distance.hpp"

namespace textgauge {

// The cells that a path may visit: columns first(i) to last(i) of row i.
class Beam {
 public:
  static constexpr int kHalfWidth = 25;

  // Precondition: neither text is empty.
  void reset(size_t output_size, size_t reference_size);

  int first(size_t i) const { return rows_[i].first; }
  int last(size_t i) const { return rows_[i].last; }
  bool holds(size_t i, int j) const { return j >= first(i) && j <= last(i); }
  // Whether a distance within the beam is certainly the true one: no path outside is cheaper.
  bool is_harmless(int distance) const { return distance <= cheapest_outside_; }
  // Whether it is wider than usual, because the reference is over 50 times as long as the output.
  bool widened() const { return widened_; }

 private:
  struct Row {
    int first, last;
  };
  std::vector<Row> rows_;
  int cheapest_outside_ = 0;
  bool widened_ = false;
};

// Where each symbol stands in the reference.
class Occurrences {
 public:
  void reset(Sequence reference, size_t alphabet);

  // Bit k tells whether the reference has `symbol` at position first + k.
  Word from(size_t first, Symbol symbol) const {
    if (stride_ == 1) return masks_[symbol] >> first;
    if (stride_ == 0) return scan(first, symbol);
    const Word* words = &masks_[symbol * stride_ + first / kWordBits];
    return words[0] >> (first % kWordBits) | words[1] << 1 << (63 - first % kWordBits);
  }

  // The masks by symbol, if the reference fits one word.
  const Word* single_words() const { return stride_ == 1 ? masks_.data() : nullptr; }

 private:
  Word scan(size_t first, Symbol symbol) const;

  Sequence reference_{nullptr, 0};
  Buffer<Word> masks_;
  size_t stride_ = 0;  // 0 if a table would be too large.
};

// The two tables have one interface:
//   fill(output, from)        computes the rows after `from`, and returns the distance;
//   variant(output, from, to) the distance of an output that differs in tokens from..to-1 only;
//   pays_diagonal(i, j)       whether a cell is one more than its diagonal neighbour;
//   pays_above(i, j)          whether it is one more than the cell above.

// A row is one machine word: a window of 64 columns that slides along with the beam.
//
// It is enough to forbid matches outside the beam. Without matches, a path that leaves the beam costs
// no less than one along its edge, so every cell inside has its restricted value.
// Precondition: the beam is not widened.
class BitTable {
 public:
  void reset(const Beam& beam, const Occurrences& occurrences, size_t output_size, size_t reference_size);
  int fill(const Symbol* output, size_t from);
  int variant(const Symbol* output, size_t from, size_t to) const;
  bool pays_diagonal(size_t i, int j) const { return !(rows_[i].D0 >> (j - 1 - rows_[i].offset) & 1); }
  bool pays_above(size_t i, int j) const { return rows_[i].Ph >> (j - 1 - rows_[i].offset) & 1; }

 private:
  struct State {
    MyersColumn column;
    int base = 0;  // The value in column `offset`, just before the window, less the row's number.
  };
  struct Row {
    State state;
    Word allowed, D0, Ph;
    int offset;
  };

  MyersColumn::Step advance(State& state, size_t i, Symbol symbol) const;
  int distance(const State& state) const;

  const Occurrences* occurrences_ = nullptr;
  Buffer<Row> rows_;
  size_t output_size_ = 0, reference_size_ = 0;
  int distance_ = 0;
};

// A number per cell, for a widened beam. Such outputs are so short that speed is no concern.
class PlainTable {
 public:
  void reset(const Beam& beam, Sequence reference, size_t output_size);
  int fill(const Symbol* output, size_t from) { return run(rows_, output, from); }
  int variant(const Symbol* output, size_t from, size_t to);
  bool pays_diagonal(size_t i, int j) const { return at(rows_, i, j) == at(rows_, i - 1, j - 1) + 1; }
  bool pays_above(size_t i, int j) const { return at(rows_, i, j) == at(rows_, i - 1, j) + 1; }

 private:
  using Rows = std::vector<std::vector<int>>;
  int at(const Rows& rows, size_t i, int j) const;
  int run(Rows& rows, const Symbol* output, size_t from) const;

  const Beam* beam_ = nullptr;
  Sequence reference_{nullptr, 0};
  Rows rows_, variant_rows_;
};

}  // namespace textgauge
