#include "text/information.hpp"

#include <cmath>
#include <stdexcept>

namespace textgauge {

Information::Information(const Text* texts, size_t count, const TokenizerOptions& options, size_t orders,
                         const Poll& poll) {
  Tokenizer tokenizer(options);
  std::vector<Symbol> symbols;
  vocabulary_.make_room(0);
  for (size_t text = 0; text < count; ++text) {
    const Tokens tokens = tokenizer(texts[text], true);
    vocabulary_.make_room(tokens.count);
    symbols.resize(tokens.count);
    for (size_t i = 0; i < tokens.count; ++i) symbols[i] = vocabulary_.add(tokens[i]);
    counts_[0] += tokens.count;
    for (size_t start = 0; start < tokens.count; ++start) {
      uint32_t node = 0;
      for (size_t i = start; i < std::min(tokens.count, start + orders); ++i) {
        node = ngrams_.add(node, symbols[i]);
        if (node == counts_.size()) counts_.push_back(0);
        ++counts_[node];
      }
    }
    poll();
  }
}

void Information::weigh(const Tokens& output, const uint8_t* marks, size_t orders, bool mteval_zero,
                        double* bits) const {
  const size_t size = output.count;
  std::fill_n(bits, orders, 0.0);
  for (size_t start = 0; start < size; ++start) {
    const auto marked = [&](size_t n) { return marks[n * size + start + n]; };
    size_t longest = std::min(orders, size - start);
    while (longest > 0 && !marked(longest - 1)) --longest;
    uint32_t prefix = 0;
    for (size_t n = 0; n < longest; ++n) {
      const uint32_t node = ngrams_.find(prefix, vocabulary_.find(output[start + n]));
      if (node == 0) throw std::invalid_argument("the weights are from other references");
      const bool forgets_prefix = mteval_zero && n == 1 && output[start] == "0";
      if (marked(n)) bits[n] += std::log2(counts_[forgets_prefix ? 0 : prefix] / counts_[node]);
      prefix = node;
    }
  }
}

}  // namespace textgauge
