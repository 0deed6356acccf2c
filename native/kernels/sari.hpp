// SARI: Xu et al. (2016), "Optimizing statistical machine translation for text simplification", with
// the rules of Hugging Face's script: 0/0 is 1, and the recall of keeping is a ratio of sums.
#pragma once

#include "kernels/ngram_bag.hpp"

namespace textgauge {

class Sari {
 public:
  explicit Sari(const TokenizerOptions& tokenizer) : tokenizer_(tokenizer) {}

  // F1 of keeping, precision of deleting and F1 of adding, each the mean over four orders.
  // Cost: linear in all sizes.
  std::array<double, 3> operator()(const Text& output, const Text& source, const Text* references,
                                   size_t count);

 private:
  // The source's and the output's count once for each reference.
  struct Counts {
    size_t n = 0, source = 0, output = 0, references = 0;
  };

  void add(const Text& text, size_t Counts::* column, size_t weight);

  Tokenizer tokenizer_;
  NgramBag bag_;
  std::vector<Counts> counts_;  // By node.
};

}  // namespace textgauge
