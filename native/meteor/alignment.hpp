#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace textgauge {

// Numbers that lie side by side: a text's words, or a stem's synonyms.
struct Numbers {
  const int64_t* first;
  size_t size;
};

// Lists of numbers, one after the other. List i runs from offsets[i] to offsets[i + 1].
struct Lists {
  const int64_t* numbers;
  const int64_t* offsets;

  Numbers operator[](int64_t i) const {
    return {numbers + offsets[i], static_cast<size_t>(offsets[i + 1] - offsets[i])};
  }
};

struct Alignment {
  size_t matches = 0, chunks = 0;
};

// NLTK's greedy form of the alignment in Banerjee and Lavie (2005). There are three stages: words, stems,
// and synonyms of stems. In each, the output's free words, from the last to the first, take the last
// free word of the reference that fits. Linear in the texts and the output's synonyms.
class Aligner {
 public:
  // `stems` has each word's stem, and `synonyms` a list for each stem. Precondition: both words and
  // stems are numbered below `symbols`.
  Aligner(const int64_t* stems, Lists synonyms, size_t symbols)
      : stems_(stems), synonyms_(synonyms), last_(symbols, kNone) {}

  Alignment operator()(Numbers output, Numbers reference);

 private:
  static constexpr int64_t kNone = -1;

  template <class Key, class Fitting>
  void stage(Numbers output, Numbers reference, Key key, Fitting fitting);

  const int64_t* stems_;
  Lists synonyms_;
  std::vector<int64_t> last_;     // By key: its last free place in the reference. All kNone between stages.
  std::vector<int64_t> earlier_;  // By place in the reference: the free place before it with the same key.
  std::vector<int64_t> partner_;  // By place in the output.
  std::vector<char> taken_;       // By place in the reference.
};

}  // namespace textgauge
