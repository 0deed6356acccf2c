// For the metrics that tell an output's own n-grams apart, which NgramMatcher's symbols cannot.
#pragma once

#include <algorithm>
#include <vector>

#include "text/ngram_table.hpp"
#include "text/tokenizer.hpp"
#include "text/vocabulary.hpp"

namespace textgauge {

// Numbers the n-grams of any texts that are added, up to some order.
class NgramBag {
 public:
  using Node = NgramTable::Node;

  NgramBag() { clear(); }

  void clear() {
    vocabulary_.clear();
    vocabulary_.make_room(0);
    table_.clear();
  }

  // One more than the highest node.
  size_t size() const { return table_.size(); }

  // Calls visit(node, order - 1, start) for each n-gram, by start and then by order. A new n-gram's node
  // is the size before it.
  template <class Visit>
  void add(const Tokens& tokens, size_t orders, Visit visit) {
    vocabulary_.make_room(tokens.count);
    symbols_.resize(tokens.count);
    for (size_t i = 0; i < tokens.count; ++i) symbols_[i] = vocabulary_.add(tokens[i]);
    for (size_t start = 0; start < tokens.count; ++start) {
      Node node = 0;
      for (size_t n = 0; n < std::min(orders, tokens.count - start); ++n)
        visit(node = table_.add(node, symbols_[start + n]), n, start);
    }
  }

  // The same for those of the n-grams that the bag has. Several threads may call it, each with its `symbols`.
  template <class Visit>
  void find(const Tokens& tokens, size_t orders, std::vector<Symbol>& symbols, Visit visit) const {
    symbols.resize(tokens.count);
    for (size_t i = 0; i < tokens.count; ++i) symbols[i] = vocabulary_.find(tokens[i]);
    for (size_t start = 0; start < tokens.count; ++start) {
      Node node = 0;
      for (size_t n = 0; n < std::min(orders, tokens.count - start); ++n) {
        if (symbols[start + n] == kUnknown || !(node = table_.find(node, symbols[start + n]))) break;
        visit(node, n, start);
      }
    }
  }

 private:
  Vocabulary vocabulary_;
  NgramTable table_;
  std::vector<Symbol> symbols_;
};

}  // namespace textgauge
