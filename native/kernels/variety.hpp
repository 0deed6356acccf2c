// What repetition and abstractness are made of.
#pragma once

#include "kernels/ngram_bag.hpp"

namespace textgauge {

class Variety {
 public:
  Variety(const TokenizerOptions& tokenizer, size_t order) : tokenizer_(tokenizer), order_(order) {}

  // The output's n-grams, the distinct ones, and those of them that are not in the source, if there is one.
  // Cost: order x both sizes.
  std::array<double, 3> operator()(const Text& output, const Text* source) {
    size_t all = 0, distinct = 0, copied = 0;
    bag_.clear();
    unseen_.assign(1, false);
    bag_.add(tokenizer_(output, false), order_, [&](NgramBag::Node node, size_t n, size_t) {
      const bool counts = n + 1 == order_;
      all += counts;
      if (node < unseen_.size()) return;
      unseen_.push_back(counts);
      distinct += counts;
    });
    if (source) {
      bag_.find(tokenizer_(*source, false), order_, symbols_, [&](NgramBag::Node node, size_t, size_t) {
        copied += unseen_[node];
        unseen_[node] = false;
      });
    }
    return {static_cast<double>(all), static_cast<double>(distinct), static_cast<double>(distinct - copied)};
  }

 private:
  Tokenizer tokenizer_;
  size_t order_;
  NgramBag bag_;
  std::vector<uint8_t> unseen_;  // By node.
  std::vector<Symbol> symbols_;
};

}  // namespace textgauge
