#include "kernels/ngram_index.hpp"

#include <algorithm>
#include <numeric>

namespace textgauge {
namespace {

using Node = NgramTable::Node;

constexpr size_t kBytesPerAddition = 16;  // In the vector registers that every 64-bit processor has.
constexpr size_t kStrip = 64;             // References whose sums stay in those registers.
constexpr size_t kMostInByte = 255;

size_t ngram_count(size_t tokens, size_t n) { return tokens > n ? tokens - n : 0; }

}  // namespace

NgramIndex::NgramIndex(const std::vector<Sequence>& references, size_t orders, const Poll& poll)
    : references_(references.size()),
      column_size_((references.size() + kStrip - 1) / kStrip * kStrip),
      orders_(orders) {
  size_t tokens = 0;
  for (const Sequence& reference : references) tokens += reference.size;
  std::vector<Node> nodes(tokens, 0);  // Of the n-gram that starts at each token.
  std::vector<uint32_t> features(tokens), seen;
  std::vector<size_t> ends(references_);

  for (size_t n = 0; n < orders; ++n) {
    Order& order = orders_[n];
    Node* prefixes = nodes.data();
    for (const Sequence& reference : references) {
      for (size_t i = 0; i + n < reference.size; ++i)
        prefixes[i] = order.ngrams.add(prefixes[i], reference[i + n]);
      prefixes += reference.size;
    }
    poll();

    // Calls visit(node, how often it came before in its text) for each n-gram.
    seen.assign(order.ngrams.size(), 0);
    const auto each_occurrence = [&](auto visit) {
      const Node* text = nodes.data();
      for (size_t j = 0, done = 0; j < references_; text += references[j++].size) {
        const size_t count = ngram_count(references[j].size, n);
        for (size_t i = 0; i < count; ++i) visit(text[i], seen[text[i]]++);
        for (size_t i = 0; i < count; ++i) seen[text[i]] = 0;
        ends[j] = done += count;
      }
    };
    std::vector<uint32_t>& first = order.first_feature;
    first.assign(order.ngrams.size() + 1, 0);
    each_occurrence([&](Node node, uint32_t k) { first[node + 1] = std::max(first[node + 1], k + 1); });
    std::partial_sum(first.begin(), first.end(), first.begin());
    order.features.resize(first.back());
    uint32_t* next = features.data();
    each_occurrence([&](Node node, uint32_t k) { ++order.features[*next++ = first[node] + k].references; });
    store(order, features, ends);
    poll();
  }
}

bool NgramIndex::is_common(const Feature& feature) const {
  return feature.references * kBytesPerAddition >= column_size_;
}

// `features` holds those of each reference in turn, up to its entry in `ends`.
void NgramIndex::store(Order& order, const std::vector<uint32_t>& features,
                       const std::vector<size_t>& ends) const {
  uint32_t columns = 0, listed = 0;
  // A list is filled from its end, which leaves `start` at its start.
  for (Feature& feature : order.features)
    feature.start = is_common(feature) ? columns++ : listed += feature.references;
  order.columns.resize(columns * column_size_);
  order.lists.resize(listed);
  uint8_t* const cells = order.columns.data();
  for (size_t j = 0, at = 0; j < references_; ++j) {
    for (const size_t end = ends[j]; at < end; ++at) {
      Feature& feature = order.features[features[at]];
      if (is_common(feature)) {
        cells[feature.start * column_size_ + j] = 1;
      } else {
        order.lists[--feature.start] = static_cast<uint32_t>(j);
      }
    }
  }
}

void NgramIndex::add_columns(const uint8_t* const* columns, size_t count, int32_t* matches) const {
  for (size_t first = 0; first < count; first += kMostInByte) {
    const size_t last = std::min(count, first + kMostInByte);
    for (size_t strip = 0; strip < references_; strip += kStrip) {
      // No byte overflows, so a word adds eight at once even where the compiler finds no vector for it.
      Word sums[kStrip / sizeof(Word)] = {};
      for (size_t c = first; c < last; ++c) {
        const uint8_t* const cells = columns[c] + strip;
        for (size_t k = 0; k < std::size(sums); ++k) sums[k] += load_word(cells + k * sizeof(Word));
      }
      uint8_t bytes[kStrip];
      std::memcpy(bytes, sums, kStrip);
      const size_t width = std::min(kStrip, references_ - strip);
      for (size_t k = 0; k < width; ++k) matches[strip + k] += bytes[k];
    }
  }
}

void NgramIndex::match(Sequence output, int32_t* matches, size_t stride, Scratch& scratch) const {
  Node* const nodes = scratch.nodes.filled(output.size, 0);
  const uint8_t** const columns = scratch.columns.reserve(output.size);
  for (size_t n = 0; n < orders_.size(); ++n) {
    checkpoint(output.size + references_);
    const Order& order = orders_[n];
    int32_t* const row = matches + n * stride;
    std::fill_n(row, references_, 0);
    if (scratch.seen.size() < order.ngrams.size()) scratch.seen.resize(order.ngrams.size());
    const size_t count = ngram_count(output.size, n);
    size_t common = 0;
    for (size_t i = 0; i < count; ++i) {
      // An unknown n-gram is node 0, which has no features and, above order 1, starts no n-gram.
      const Node node = nodes[i] = order.ngrams.find(nodes[i], output[i + n]);
      const size_t number = size_t{order.first_feature[node]} + scratch.seen[node]++;
      if (number >= order.first_feature[node + 1]) continue;
      const Feature feature = order.features[number];
      if (is_common(feature)) {
        columns[common++] = order.columns.data() + feature.start * column_size_;
      } else {
        for (uint32_t k = 0; k < feature.references; ++k) ++row[order.lists[feature.start + k]];
      }
    }
    for (size_t i = 0; i < count; ++i) scratch.seen[nodes[i]] = 0;
    add_columns(columns, common, row);
  }
}

}  // namespace textgauge
