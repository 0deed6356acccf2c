// For each sentence, the nearest judged translations of the same source, and the nearest reference.
#pragma once

#include <vector>

#include "kernels/edit_distance.hpp"
#include "nearest/sentences.hpp"
#include "nearest/weighted.hpp"

namespace textgauge {

// Plain edit distances from one sentence to many, whose masks are made once if they fit a word.
class DistancesFrom {
 public:
  void reset(size_t alphabet) { masks_.reset(alphabet_ = alphabet); }

  void load(Sequence sentence) {
    sentence_ = sentence;
    Peq_ = sentence.size <= kWordBits ? masks_.load(sentence, 0) : nullptr;
  }

  Cost to(Sequence other) {
    if (!Peq_) return static_cast<Cost>(general_({other, sentence_, alphabet_}));
    MyersColumn column;
    for (Symbol symbol : other) column.advance(Peq_[symbol]);
    return static_cast<Cost>(other.size) + column.growth(sentence_.size);
  }

 private:
  size_t alphabet_ = 0;
  Sequence sentence_{nullptr, 0};
  const Word* Peq_ = nullptr;
  BlockMasks masks_;
  EditDistance general_;
};

// A sentence's set of words, folded into 128 bits.
class WordSet {
 public:
  explicit WordSet(Sequence sentence) {
    for (Symbol symbol : sentence) bits_[symbol / kWordBits % 2] |= Word{1} << symbol % kWordBits;
    size_ = count_bits(bits_[0]) + count_bits(bits_[1]);
  }

  // Each word that one sentence has and the other lacks takes an edit.
  Cost least_edits(const WordSet& other) const {
    const int shared = count_bits(bits_[0] & other.bits_[0]) + count_bits(bits_[1] & other.bits_[1]);
    return std::max(size_, other.size_) - shared;
  }

 private:
  Word bits_[2] = {0, 0};
  int size_;
};

struct Nearest {
  Cost distance = kNoLimit;
  double score_sum = 0;
  size_t ties = 0;
  bool identical = false;
  Cost reference_edits = kNoLimit;
  size_t reference_size = 0;

  void offer(Cost cost, double score) {
    if (cost > distance) return;
    if (cost < distance) distance = cost, score_sum = 0, ties = 0;
    score_sum += score;
    ++ties;
  }

  void offer_reference(Cost edits, size_t size) {
    if (edits < reference_edits || (edits == reference_edits && size > reference_size))
      reference_edits = edits, reference_size = size;
  }
};

class Search {
 public:
  Search(const Costs* costs, double perfect) : costs_(costs), perfect_(perfect) {}

  // The first `stored` sentences have scores, and the others are looked for among them. If there are no
  // others, each stored one is looked for among the rest. Cost: a distance for each pair.
  const std::vector<Nearest>& operator()(const Sentences& sentences, const double* scores, size_t stored) {
    const bool leave_out = sentences.size() == stored, mirrored = leave_out && !costs_;
    const size_t first = leave_out ? 0 : stored;
    found_.assign(sentences.size() - first, {});
    edits_.resize(stored);
    sets_.clear();
    for (size_t i = 0; i < sentences.size(); ++i) sets_.emplace_back(sentences[i]);
    plain_.reset(sentences.words().size());
    if (costs_) weighted_.prepare(*costs_, sentences.words());
    for (size_t i = first; i < sentences.size(); ++i) {
      checkpoint(stored * 32);
      Nearest& found = found_[i - first];
      plain_.load(sentences[i]);
      for (size_t j = mirrored ? i + 1 : 0; j < stored; ++j) {
        if (j == i) continue;
        const Cost least = edits_[j] = sets_[i].least_edits(sets_[j]);
        if (!may_gain(found, least, scores[j]) && !(mirrored && may_gain(found_[j], least, scores[i])))
          continue;
        const Cost edits = edits_[j] = plain_.to(sentences[j]);
        offer(found, edits, scores[j], sentences[j].size);
        if (mirrored) offer(found_[j], edits, scores[i], sentences[i].size);
      }
      found.identical = found.distance == 0;
      // A judged sentence keeps its score, even if edits that cost nothing lead to another.
      if (costs_ && found.ties && !found.identical) weigh(found, sentences, i, scores);
    }
    return found_;
  }

 private:
  bool may_gain(const Nearest& found, Cost edits, double score) const {
    return edits <= found.distance || (score == perfect_ && edits <= found.reference_edits);
  }

  void offer(Nearest& found, Cost edits, double score, size_t size) const {
    found.offer(edits, score);
    if (score == perfect_) found.offer_reference(edits, size);
  }

  void weigh(Nearest& found, const Sentences& sentences, size_t i, const double* scores) {
    // The plainly nearest is a good guess, which lets most other tables stop early.
    size_t guess = 0;
    while (guess == i || edits_[guess] != found.distance) ++guess;
    found.distance = kNoLimit;
    found.offer(weighted_(sentences[guess], sentences[i], kNoLimit), scores[guess]);
    for (size_t j = 0; j < edits_.size(); ++j) {
      if (j == i || j == guess || edits_[j] * costs_->cheapest() > found.distance) continue;
      found.offer(weighted_(sentences[j], sentences[i], found.distance), scores[j]);
    }
  }

  const Costs* costs_;
  double perfect_;
  DistancesFrom plain_;
  WeightedDistance weighted_;
  std::vector<WordSet> sets_;
  std::vector<Cost> edits_;  // To each stored sentence: the plain distance, or a bound above the nearest's.
  std::vector<Nearest> found_;
};

}  // namespace textgauge
