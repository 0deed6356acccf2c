#include "kernels/cider.hpp"

#include <cmath>

namespace textgauge {
namespace {

constexpr double kSigma = 6;

}  // namespace

IdfWeights::IdfWeights(const GroupedTexts& references, const TokenizerOptions& options, const Poll& poll)
    : tokenizer(options), weights{1.0} {
  Tokenizer tokenize(options);
  std::vector<size_t> last_segment{0};  // By node. Until the end, the weights are counts of segments.
  for (size_t segment = 0; segment < references.segments; ++segment) {
    for (size_t i = references.offsets[segment]; i < references.offsets[segment + 1]; ++i) {
      const Tokens tokens = tokenize(references.texts[i], false);
      ngrams.add(tokens, Cider::kOrders, [&](NgramBag::Node node, size_t, size_t) {
        if (node == weights.size()) weights.push_back(1), last_segment.push_back(segment);
        weights[node] += std::exchange(last_segment[node], segment) != segment;
      });
    }
    poll();
  }
  for (double& weight : weights) weight = std::log(references.segments / weight);
}

bool IdfWeights::informative() const {
  return std::any_of(weights.begin() + 1, weights.end(), [](double weight) { return weight > 0; });
}

// The text's norms and, for a reference, its clipped products with the output.
Cider::Profile Cider::read(const Text& text, bool is_output) {
  const Tokens tokens = tokenizer_(text, false);
  weights_.assign(tokens.count * kOrders, idf_.weights[0]);
  idf_.ngrams.find(tokens, kOrders, symbols_, [&](NgramBag::Node node, size_t n, size_t start) {
    weights_[start * kOrders + n] = idf_.weights[node];
  });
  distinct_.clear();
  bag_.add(tokens, kOrders, [&](NgramBag::Node node, size_t n, size_t start) {
    if (node == grams_.size()) grams_.push_back({n, weights_[start * kOrders + n]});
    if (grams_[node].in_text++ == 0) distinct_.push_back(node);
  });
  Profile profile;
  profile.bigrams = std::max<size_t>(tokens.count, 1) - 1;
  for (NgramBag::Node node : distinct_) {
    Gram& gram = grams_[node];
    const double value = std::exchange(gram.in_text, 0) * gram.weight;
    if (is_output) gram.in_output = value;
    profile.norms[gram.n] += value * value;
    profile.products[gram.n] += std::min(gram.in_output, value) * value;
  }
  for (double& norm : profile.norms) norm = std::sqrt(norm);
  return profile;
}

double Cider::operator()(const Text& text, const Text* references, size_t count) {
  bag_.clear();
  grams_.assign(1, Gram{});
  const Profile output = read(text, true);
  double sum = 0;
  for (size_t r = 0; r < count; ++r) {
    const Profile reference = read(references[r], false);
    const double gap = output.bigrams - reference.bigrams;
    const double penalty = std::exp(-gap * gap / (2 * kSigma * kSigma));
    for (size_t n = 0; n < kOrders; ++n) {
      if (reference.products[n] > 0)
        sum += penalty * reference.products[n] / (output.norms[n] * reference.norms[n]);
    }
  }
  return 10 * sum / (kOrders * count);
}

}  // namespace textgauge
