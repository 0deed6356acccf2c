// The clipped n-gram matches of one output with each of many references, all at once.
//
// Call the k-th occurrence of an n-gram in a text a feature. The clipped matches of two texts are then the
// features that they share, so an output's matches are the sum of its features' columns in a table of
// references by features. A common feature's column has a byte for each reference, and is added in vector
// registers. A rare one lists its references. The cost is at most length × references / 16 for each order.
#pragma once

#include <vector>

#include "buffer.hpp"
#include "checkpoint.hpp"
#include "kernels/sequence.hpp"
#include "text/ngram_table.hpp"

namespace textgauge {

class NgramIndex {
 public:
  // One thread's working memory.
  struct Scratch {
    Buffer<NgramTable::Node> nodes;
    Buffer<const uint8_t*> columns;
    std::vector<uint32_t> seen;  // By node; all zero between calls.
  };

  // Precondition: the references have fewer than 2^32 tokens in all, and none is kUnknown.
  NgramIndex(const std::vector<Sequence>& references, size_t orders, const Poll& poll);

  // Writes the matches of order n + 1 with reference j to matches[n * stride + j].
  void match(Sequence output, int32_t* matches, size_t stride, Scratch& scratch) const;

 private:
  struct Feature {
    uint32_t references = 0;  // How many have it.
    uint32_t start = 0;       // Its number among the columns, or its list's place in `lists`.
  };

  struct Order {
    NgramTable ngrams;
    std::vector<uint32_t> first_feature;  // By node, and one more.
    std::vector<Feature> features;
    std::vector<uint8_t> columns;
    std::vector<uint32_t> lists;
  };

  bool is_common(const Feature& feature) const;
  void store(Order& order, const std::vector<uint32_t>& features, const std::vector<size_t>& ends) const;
  void add_columns(const uint8_t* const* columns, size_t count, int32_t* matches) const;

  size_t references_, column_size_;
  std::vector<Order> orders_;
};

}  // namespace textgauge
