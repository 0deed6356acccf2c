#include "nearest/weighted.hpp"

#include <algorithm>

#include "checkpoint.hpp"

namespace textgauge {

Costs::Costs(Cost unit, const CostTable& table) : unit_(unit), cheapest_(unit) {
  const auto number = [&](const std::string& word) {
    const auto [place, is_new] = numbers_.try_emplace(word, listed_.size());
    if (is_new) listed_.push_back({unit, unit, {}});
    return place->second;
  };
  for (const auto& [edit, cost] : table) {
    const size_t from = number(edit.first), to = number(edit.second);
    if (edit.first.empty()) {
      listed_[to].insertion = cost;
    } else if (edit.second.empty()) {
      listed_[from].deletion = cost;
    } else {
      listed_[from].substitutions.emplace_back(to, cost);
    }
    cheapest_ = std::min(cheapest_, cost);
  }
}

void WeightedDistance::prepare(const Costs& costs, const Vocabulary& words) {
  unit_ = costs.unit_;
  for (auto* by_word : {&insertion_, &deletion_, &replacing_}) by_word->assign(words.size(), unit_);
  substitutions_.resize(words.size());
  symbol_of_.resize(costs.listed_.size(), kUnknown);
  std::vector<size_t> present;
  for (Symbol symbol = 1; symbol < words.size(); ++symbol) {
    substitutions_[symbol].assign(1, {symbol, 0});
    const auto found = costs.numbers_.find(std::string(words.spelling(symbol)));
    if (found == costs.numbers_.end()) continue;
    symbol_of_[found->second] = symbol;
    present.push_back(found->second);
  }
  for (size_t number : present) {
    const Symbol symbol = symbol_of_[number];
    const Costs::Listed& listed = costs.listed_[number];
    insertion_[symbol] = listed.insertion;
    deletion_[symbol] = listed.deletion;
    for (const auto& [other, cost] : listed.substitutions) {
      const Symbol to = symbol_of_[other];
      if (to != kUnknown && to != symbol) substitutions_[symbol].emplace_back(to, cost);
    }
  }
  for (size_t number : present) symbol_of_[number] = kUnknown;
}

template <class Record>
Cost WeightedDistance::fill(Sequence old_words, Sequence new_words, Cost limit, Record record) {
  row_.resize(new_words.size + 1);
  Cost* const row = row_.data();
  row[0] = 0;
  for (size_t j = 0; j < new_words.size; ++j) row[j + 1] = row[j] + insertion_[new_words[j]];
  for (Symbol word : old_words) {
    checkpoint(new_words.size);
    for (const auto& [to, cost] : substitutions_[word]) replacing_[to] = cost;
    const Cost deletion = deletion_[word];
    Cost diagonal = row[0], left = row[0] += deletion, least = left;
    for (size_t j = 0; j < new_words.size; ++j) {
      const Cost replaced = diagonal + replacing_[new_words[j]], deleted = row[j + 1] + deletion;
      const Cost inserted = left + insertion_[new_words[j]];
      diagonal = row[j + 1];
      row[j + 1] = left = std::min(std::min(replaced, deleted), inserted);
      least = std::min(least, left);
      record(word, j, left == replaced, left == deleted, left == inserted);
    }
    for (const auto& substitution : substitutions_[word]) replacing_[substitution.first] = unit_;
    if (least > limit) return least;
  }
  return row[new_words.size];
}

Cost WeightedDistance::operator()(Sequence old_words, Sequence new_words, Cost limit) {
  return fill(old_words, new_words, limit, [](auto...) {});
}

std::pair<Cost, std::string> WeightedDistance::align(Sequence old_words, Sequence new_words) {
  std::string table, steps;
  table.reserve(old_words.size * new_words.size);
  std::vector<ptrdiff_t> matches(new_words.size + 1);  // The most on a cheapest way to by_word cell of a row.
  ptrdiff_t diagonal = 0;
  const auto record = [&](Symbol word, size_t j, bool replaces, bool deletes, bool inserts) {
    const ptrdiff_t ways[] = {replaces ? (j ? diagonal : 0) + (word == new_words[j]) : -1,
                              deletes ? matches[j + 1] : -1, inserts ? matches[j] : -1};
    const ptrdiff_t* best = std::max_element(ways, ways + 3);
    diagonal = std::exchange(matches[j + 1], *best);
    table += "sdi"[best - ways];
  };
  const Cost distance = fill(old_words, new_words, kNoLimit, record);
  for (size_t i = old_words.size, j = new_words.size; i > 0 || j > 0;) {
    const char step = i == 0 ? 'i' : j == 0 ? 'd' : table[(i - 1) * new_words.size + j - 1];
    i -= step != 'i';
    j -= step != 'd';
    steps += step == 's' && old_words[i] == new_words[j] ? '=' : step;
  }
  std::reverse(steps.begin(), steps.end());
  return {distance, steps};
}

}  // namespace textgauge
