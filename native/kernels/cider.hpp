// CIDEr-D: Vedantam et al. (2015), "CIDEr: Consensus-based image description evaluation".
#pragma once

#include "counting.hpp"
#include "kernels/ngram_bag.hpp"

namespace textgauge {

// The inverse document frequency of each n-gram, where a document is one segment's references. Reading it
// from several threads is safe.
struct IdfWeights {
  // Cost: linear in the tokens, in time and in memory.
  IdfWeights(const GroupedTexts& references, const TokenizerOptions& options, const Poll& poll);

  // Whether any n-gram of the references has a weight.
  bool informative() const;

  TokenizerOptions tokenizer;
  NgramBag ngrams;
  std::vector<double> weights;  // By node. Node 0 stands for the n-grams that no reference has.
};

class Cider {
 public:
  explicit Cider(const IdfWeights& idf) : idf_(idf), tokenizer_(idf.tokenizer) {}

  // From 0 to 10. Cost: linear in all sizes.
  double operator()(const Text& output, const Text* references, size_t count);

  static constexpr size_t kOrders = 4;

 private:
  struct Gram {
    size_t n = 0;
    double weight = 0, in_output = 0, in_text = 0;
  };

  struct Profile {
    double bigrams = 0;  // What pycocoevalcap takes for the length.
    double norms[kOrders] = {}, products[kOrders] = {};
  };

  Profile read(const Text& text, bool is_output);

  const IdfWeights& idf_;
  Tokenizer tokenizer_;
  NgramBag bag_;
  std::vector<Gram> grams_;  // By node.
  std::vector<NgramBag::Node> distinct_;
  std::vector<double> weights_;
  std::vector<Symbol> symbols_;
};

}  // namespace textgauge
