// NIST's weights: Doddington (2002), "Automatic evaluation of machine translation quality using n-gram
// co-occurrence statistics".
#pragma once

#include <vector>

#include "parallel.hpp"
#include "text/ngram_table.hpp"
#include "text/tokenizer.hpp"
#include "text/vocabulary.hpp"

namespace textgauge {

// Counts the n-grams of a whole corpus of references. Reading it from several threads is safe.
class Information {
 public:
  // Cost: orders x tokens, in time and in memory.
  Information(const Text* texts, size_t count, const TokenizerOptions& tokenizer, size_t orders,
              const Poll& poll);

  // Writes to bits[n - 1] the information of the output's marked n-grams (see NgramMatcher): for each,
  // log2 of how often the corpus has its first n - 1 tokens over how often it has all n. With
  // `mteval_zero`, the token "0" before a bigram's last counts as no token, as it does in mteval-v13a.pl.
  void weigh(const Tokens& output, const uint8_t* marks, size_t orders, bool mteval_zero, double* bits) const;

 private:
  Vocabulary vocabulary_;
  NgramTable ngrams_;
  std::vector<double> counts_{0.0};  // By node.
};

}  // namespace textgauge
