#pragma once

#include <vector>

#include "bits.hpp"
#include "kernels/sequence.hpp"

namespace textgauge {

// Numbers n-grams of all orders densely, from 1. An n-gram is known by its prefix's node and its last
// token. Node 0 is the empty n-gram, and also what find() gives for one that was never added.
class NgramTable {
 public:
  using Node = uint32_t;

  NgramTable() { clear(); }

  void clear() {
    slots_.assign(512, Slot{});
    shift_ = 55;
    size_ = 1;
  }

  // One more than the highest node.
  size_t size() const { return size_; }

  Node find(Node prefix, Symbol last) const { return slots_[slot_of(key_of(prefix, last))].node; }

  Node add(Node prefix, Symbol last) {
    if (2 * size() > slots_.size()) grow();
    const Word key = key_of(prefix, last);
    Slot& slot = slots_[slot_of(key)];
    if (slot.node == 0) slot = {key, size_++};
    return slot.node;
  }

 private:
  struct Slot {
    Word key = 0;
    Node node = 0;
  };

  static Word key_of(Node prefix, Symbol last) { return Word{prefix} << 32 | last; }

  size_t slot_of(Word key) const {
    size_t at = (key * 0x9e3779b97f4a7c15) >> shift_;
    while (slots_[at].node != 0 && slots_[at].key != key) at = (at + 1) & (slots_.size() - 1);
    return at;
  }

  void grow() {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    --shift_;
    for (const Slot& slot : old) {
      if (slot.node != 0) slots_[slot_of(slot.key)] = slot;
    }
  }

  std::vector<Slot> slots_;
  unsigned shift_;
  Node size_;
};

}  // namespace textgauge
