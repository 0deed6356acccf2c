#include "meteor/alignment.hpp"

#include <algorithm>

namespace textgauge {

// key(word) is what a reference's word is found by, and fitting(word) the keys that an output's word accepts.
template <class Key, class Fitting>
void Aligner::stage(Numbers output, Numbers reference, Key key, Fitting fitting) {
  for (size_t j = 0; j < reference.size; ++j) {
    if (taken_[j]) continue;
    int64_t& last = last_[key(reference.first[j])];
    earlier_[j] = last;
    last = static_cast<int64_t>(j);
  }
  for (size_t i = output.size; i-- > 0;) {
    if (partner_[i] != kNone) continue;
    const Numbers keys = fitting(output.first[i]);
    int64_t j = kNone;
    for (size_t k = 0; k < keys.size; ++k) j = std::max(j, last_[keys.first[k]]);
    if (j == kNone) continue;
    last_[key(reference.first[j])] = earlier_[j];
    partner_[i] = j;
    taken_[j] = true;
  }
  for (size_t j = 0; j < reference.size; ++j) last_[key(reference.first[j])] = kNone;
}

Alignment Aligner::operator()(Numbers output, Numbers reference) {
  partner_.assign(output.size, kNone);
  taken_.assign(reference.size, false);
  earlier_.resize(reference.size);

  const auto itself = [](int64_t word) { return word; };
  const auto stem = [this](int64_t word) { return stems_[word]; };
  stage(output, reference, itself, [](const int64_t& word) { return Numbers{&word, 1}; });
  stage(output, reference, stem, [this](int64_t word) { return Numbers{stems_ + word, 1}; });
  stage(output, reference, stem, [this](int64_t word) { return synonyms_[stems_[word]]; });

  Alignment alignment;
  int64_t previous = kNone;
  for (const int64_t j : partner_) {
    if (j != kNone) {
      ++alignment.matches;
      alignment.chunks += previous == kNone || j != previous + 1;
    }
    previous = j;
  }
  return alignment;
}

}  // namespace textgauge
