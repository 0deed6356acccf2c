#include "kernels/sari.hpp"

namespace textgauge {
namespace {

constexpr size_t kOrders = 4;

struct Share {
  double part = 0, whole = 0;

  void add(double to_part, double to_whole) { part += to_part, whole += to_whole; }
  double value() const { return whole > 0 ? part / whole : 1; }
};

double f1(const Share& precision, const Share& recall) {
  const double p = precision.value(), r = recall.value();
  return p + r > 0 ? 2 * p * r / (p + r) : 0;
}

}  // namespace

void Sari::add(const Text& text, size_t Counts::* column, size_t weight) {
  const Tokens tokens = tokenizer_(text, false);
  // The script reads an empty text as one empty word, which gets the empty n-gram's node.
  if (tokens.count == 0) counts_[0].*column += weight;
  bag_.add(tokens, kOrders, [&](NgramBag::Node node, size_t n, size_t) {
    if (node == counts_.size()) counts_.push_back({n});
    counts_[node].*column += weight;
  });
}

std::array<double, 3> Sari::operator()(const Text& output, const Text& source, const Text* references,
                                       size_t count) {
  bag_.clear();
  counts_.assign(1, Counts{});
  add(source, &Counts::source, count);
  add(output, &Counts::output, count);
  for (size_t r = 0; r < count; ++r) add(references[r], &Counts::references, 1);

  struct {
    Share keep_precision, keep_recall, delete_precision, add_precision, add_recall;
  } orders[kOrders];
  for (const Counts& gram : counts_) {
    auto& order = orders[gram.n];
    if (gram.source == 0) {
      const bool added = gram.output > 0, wanted = gram.references > 0;
      order.add_precision.add(added && wanted, added);
      order.add_recall.add(added && wanted, wanted);
      continue;
    }
    const double kept = std::min(gram.source, gram.output), deleted = gram.source - kept;
    const double wanted = gram.references;
    if (kept > 0) order.keep_precision.add(std::min(kept, wanted) / kept, 1);
    order.keep_recall.add(std::min(kept, wanted), std::min(gram.source, gram.references));
    if (deleted > 0) order.delete_precision.add(std::max(deleted - wanted, 0.0) / deleted, 1);
  }
  std::array<double, 3> means{};
  for (const auto& order : orders) {
    means[0] += f1(order.keep_precision, order.keep_recall) / kOrders;
    means[1] += order.delete_precision.value() / kOrders;
    means[2] += f1(order.add_precision, order.add_recall) / kOrders;
  }
  return means;
}

}  // namespace textgauge
