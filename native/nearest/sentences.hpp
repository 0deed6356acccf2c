// The translations of one source, with their words numbered.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "text/vocabulary.hpp"

namespace textgauge {

class Sentences {
 public:
  // Precondition: one space stands between words, and a line feed between sentences.
  void read(std::string_view lines) {
    padded_.assign(lines).append(16, '\n');
    words_.clear();
    words_.make_room(0);
    symbols_.clear();
    offsets_.assign(1, 0);
    const std::string_view text = padded_;
    for (size_t at = 0; at <= lines.size();) {
      const size_t end = text.find('\n', at);
      words_.make_room((end - at) / 2 + 1);
      while (at < end) {
        size_t stop = at;
        while (stop < end && text[stop] != ' ') ++stop;
        if (stop > at) symbols_.push_back(words_.add(text.substr(at, stop - at)));
        at = stop + 1;
      }
      at = end + 1;
      offsets_.push_back(symbols_.size());
    }
  }

  size_t size() const { return offsets_.size() - 1; }
  const Vocabulary& words() const { return words_; }
  Sequence operator[](size_t i) const {
    return {symbols_.data() + offsets_[i], offsets_[i + 1] - offsets_[i]};
  }

 private:
  std::string padded_;
  Vocabulary words_;
  std::vector<Symbol> symbols_;
  std::vector<size_t> offsets_;
};

}  // namespace textgauge
