// The whole Levenshtein table as Myers's bit vectors. With the table of the reversed texts, it gives the
// distance of a changed output from the changed columns alone, as in Hirschberg (1975).
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/edit_distance.hpp"

namespace textgauge {

// Rows 64 w to 64 w + 64 of a column, for a word w.
struct Cells {
  MyersColumn bits;
  int top;  // The value of the first row.
};

// The words `first` to `last` - 1 of a column.
struct Window {
  size_t first, last;
};

class Table {
 public:
  // Precondition: the reference's size is a multiple of 64, so that the mirror's words line up with ours.
  Table(const std::vector<Symbol>& reference, size_t alphabet)
      : words(reference.size() / kWordBits), Peq_(alphabet * words) {
    for (size_t j = 0; j < reference.size(); ++j) {
      Peq_[reference[j] * words + j / kWordBits] |= Word{1} << j % kWordBits;
    }
  }

  // Computes the columns after the first `unchanged` tokens.
  void fill(size_t unchanged) {
    cells_.resize((tokens.size() + 1) * (words + 1));
    for (size_t w = 0; w <= words; ++w) cells_[w] = {{}, static_cast<int>(w * kWordBits)};
    for (size_t c = unchanged; c < tokens.size(); ++c) {
      Cells* const next = &cells_[(c + 1) * (words + 1)];
      advance(column(c), next, tokens[c], {0, words});
    }
  }

  // Takes in one token. Cells above the window count as unreachable. `to` may be `from`.
  void advance(const Cells* from, Cells* to, Symbol token, Window window) const {
    const Word* const Eq = &Peq_[token * words];
    Word plus = 1, minus = 0;
    for (size_t w = window.first; w < window.last; ++w) {
      Cells cells = from[w];
      cells.top += static_cast<int>(plus - minus);
      const MyersColumn::Step step = cells.bits.advance(Eq[w], plus, minus);
      plus = step.Ph >> 63, minus = step.Mh >> 63;
      to[w] = cells;
    }
    to[window.last].top = from[window.last].top + static_cast<int>(plus - minus);
  }

  // The column after `c` tokens. One more entry follows its words, for the value of the last row.
  const Cells* column(size_t c) const { return &cells_[c * (words + 1)]; }

  // The least sum of a column and a column of the mirror, if it is at most `limit`; else more than `limit`.
  int join(const Cells* ours, const Cells* mirrored, Window window, int limit) const {
    int least = limit + 1;
    for (size_t w = window.first; w < window.last; ++w) {
      const Cells* const theirs = &mirrored[words - 1 - w];
      const int top = ours[w].top + theirs[1].top, bottom = ours[w + 1].top + theirs[0].top;
      // The sum changes by at most 2 a row.
      if ((top + bottom) / 2 - static_cast<int>(kWordBits) >= least) continue;
      least = std::min(least, top + deepest_dip(ours[w].bits, theirs[0].bits));
    }
    return least;
  }

  const size_t words;
  std::vector<Symbol> tokens;

 private:
  struct Dip {
    int8_t deepest, end;
  };

  // How the sum moves over four rows, for each four bits of the four vectors.
  static std::vector<Dip> dips_of_four_rows() {
    std::vector<Dip> dips(1 << 16);
    for (int key = 0; key < 1 << 16; ++key) {
      const auto bit = [key](int at) { return key >> at & 1; };
      int sum = 0, deepest = 0;
      for (int row = 0; row < 4; ++row) {
        sum += bit(row) - bit(4 + row) - bit(11 - row) + bit(15 - row);
        deepest = std::min(deepest, sum);
      }
      dips[key] = {static_cast<int8_t>(deepest), static_cast<int8_t>(sum)};
    }
    return dips;
  }

  static int deepest_dip(MyersColumn down, MyersColumn up) {
    static const std::vector<Dip> dips = dips_of_four_rows();
    int sum = 0, deepest = 0;
    for (size_t row = 0; row < kWordBits; row += 4) {
      const Dip dip = dips[(down.Pv & 15) | (down.Mv & 15) << 4 | up.Pv >> 60 << 8 | up.Mv >> 60 << 12];
      deepest = std::min(deepest, sum + dip.deepest);
      sum += dip.end;
      down.Pv >>= 4, down.Mv >>= 4, up.Pv <<= 4, up.Mv <<= 4;
    }
    return deepest;
  }

  std::vector<Word> Peq_;
  std::vector<Cells> cells_;
};

}  // namespace textgauge
