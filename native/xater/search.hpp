// The greedy search for shifts of pyter3, with its result but without trying every candidate.
//
// Moving a block of L tokens is L deletions and L insertions. Three exact bounds follow from that:
// - the move gains at most L more than deleting the block does, which rules out what is already in place;
// - it gains at most twice the distance moved;
// - if it gains at all, its alignment keeps to the cells that are within 2 L of the best one: a corridor.
// Blocks are tried in the order of their bounds, and all targets of a block share one sweep.
#pragma once

#include <map>
#include <optional>

#include "xater/table.hpp"

namespace textgauge {

class ShiftSearch {
 public:
  // Symbols are below `alphabet`, and ordered as their tokens are. Precondition: the reference has some.
  ShiftSearch(std::vector<Symbol> output, std::vector<Symbol> reference, size_t alphabet, uint64_t max_steps,
              const Poll& poll);

  // Shifts plus the remaining distance, or nothing if that takes over `max_steps` steps of 64 cells.
  std::optional<int> edits();

 private:
  struct Block {
    size_t start, size;
    int bound;  // No move of it gains more.
  };

  // The spans [first, middle) and [middle, last) change places.
  struct Swap {
    size_t first, middle, last;
  };

  // For each column of the table, and of the mirror.
  struct Corridor {
    std::vector<Window> windows[2];
  };

  void fill_tables(Swap changed);
  std::vector<Block> promising_blocks();
  const Corridor& corridor(size_t block_size);
  void try_block(const Block& block);
  void sweep(const Block& block, bool mirrored);
  int gain_needed(Swap swap) const;
  static Swap swap_for(const Block& block, size_t target);
  bool spend(size_t steps);

  const size_t output_size_, reference_size_;
  const std::vector<Symbol> reference_;  // Padded, as the tables' tokens are.
  Table table_, mirror_;
  std::vector<std::vector<uint32_t>> places_;  // Of each symbol in the reference.
  int floor_ = 0;                              // No order of the output has a lower distance.
  int distance_ = 0, best_gain_ = 0;
  Swap best_{};
  std::map<size_t, Corridor> corridors_;
  std::vector<size_t> targets_[2];  // To the right and to the left, the nearest first.
  std::vector<Cells> swept_, inserted_;
  const uint64_t max_steps_;
  uint64_t steps_ = 0, next_poll_ = 0;
  const Poll& poll_;
};

}  // namespace textgauge
