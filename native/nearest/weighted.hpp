// Levenshtein distance with a cost for each edit, by the table of Wagner and Fischer (1974).
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "text/vocabulary.hpp"

namespace textgauge {

// Costs are whole numbers, so that equal sums are equal in any order.
using Cost = int64_t;
constexpr Cost kNoLimit = std::numeric_limits<Cost>::max();

// An edit is (old word, new word), with an empty string for the word that an insertion or deletion lacks.
using CostTable = std::map<std::pair<std::string, std::string>, Cost>;

class Costs {
 public:
  Costs(Cost unit, const CostTable& table);
  Cost unit() const { return unit_; }
  Cost cheapest() const { return cheapest_; }

 private:
  friend class WeightedDistance;
  struct Listed {
    Cost insertion, deletion;
    std::vector<std::pair<size_t, Cost>> substitutions;  // By the new word's number.
  };

  Cost unit_, cheapest_;
  std::unordered_map<std::string, size_t> numbers_;
  std::vector<Listed> listed_;
};

class WeightedDistance {
 public:
  // Looks up the costs of these words, for the calls that follow.
  void prepare(const Costs& costs, const Vocabulary& words);

  // Stops early, with some cost above `limit`, once the distance is known to be. Cost: old x new size.
  Cost operator()(Sequence old_words, Sequence new_words, Cost limit);

  // The distance, and of the cheapest ways one that keeps most words: a letter for each step, from "=sdi".
  std::pair<Cost, std::string> align(Sequence old_words, Sequence new_words);

 private:
  template <class Record>
  Cost fill(Sequence old_words, Sequence new_words, Cost limit, Record record);

  Cost unit_ = 1;
  std::vector<Cost> insertion_, deletion_, replacing_, row_;
  std::vector<std::vector<std::pair<Symbol, Cost>>> substitutions_;  // A match is one that costs nothing.
  std::vector<Symbol> symbol_of_;  // By listed word; kUnknown between calls.
};

}  // namespace textgauge
