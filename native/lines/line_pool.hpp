// The distinct texts of each segment with their rows of statistics, and the sums for files made of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "bits.hpp"

namespace textgauge {

// Texts are compared byte by byte. Any number of threads may read while none adds.
class LinePool {
 public:
  using Id = uint32_t;

  // `budget` is in bytes, below 2^32. Texts that would exceed it are not kept.
  LinePool(size_t segments, size_t width, size_t budget);

  size_t segments() const { return candidates_.size(); }
  size_t width() const { return width_; }

  // Keeps a text and its row, unless it is known, there is no room, or a file's line could not hold it.
  void add(size_t segment, std::string_view text, const double* row);
  // Notes that these texts, one for each segment, are one system's. That speeds up its hybrids.
  void add_system(const std::vector<std::string_view>& texts);
  // Null if the text is not known.
  const double* row_of(size_t segment, std::string_view text) const;

  // A longer file cannot consist of known lines, or has an absurd amount of trailing white space.
  size_t longest_file() const { return 2 * longest_lines_ + 16 * segments(); }

  // Whether `content` is a known text for each segment, a line each. If so, `ids` has them. A byte-order
  // mark, ASCII white space at the end of a line and the last newline make no difference.
  bool match(std::string_view content, std::vector<Id>& ids) const;
  // Writes `width` sums, each taken in the order of `ids`.
  void sum(const std::vector<Id>& ids, double* total) const;

 private:
  struct Line {
    uint32_t offset;  // in text_, where a newline follows it
    uint32_t length;
    Id id;
  };

  const Line* find(size_t segment, std::string_view text) const;

  size_t width_, stride_, room_;
  size_t longest_lines_ = 0;
  std::string text_;
  std::vector<double> rows_;
  std::vector<uint16_t> counts_;   // the same rows, right only in the blocks of columns that hold counts
  std::vector<bool> only_counts_;  // by block
  std::vector<std::vector<Line>> candidates_;  // by segment
  std::vector<std::vector<Line>> systems_;     // by system, then by segment
  std::vector<Word> owners_;                   // by id: a bit for each system that has the text
};

}  // namespace textgauge
