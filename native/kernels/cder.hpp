// CDER's distance: Leusch, Ueffing and Ney (2006), "CDER: efficient MT evaluation using block movements".
#pragma once

#include "bits.hpp"
#include "buffer.hpp"
#include "kernels/sequence.hpp"

namespace textgauge {

// The reference is covered once, from left to right, while a jump to anywhere in the output is one edit.
// So no cell of a row of the table is more than one above the row's least, and a row is that least value
// and a bit for each output position that has it.
class Cder {
 public:
  // Cost: output size x reference size / 64, in linear memory.
  size_t operator()(const Pair& pair);

 private:
  size_t in_one_word(const Pair& pair);
  size_t in_many_words(const Pair& pair);

  struct Occurrences {
    uint32_t count, last;  // Positions count from 1, and 0 ends a chain.
    const Word* mask;
  };

  Buffer<Occurrences> occurrences_;
  Buffer<uint32_t> previous_;
  Buffer<Word> masks_, rows_;
};

}  // namespace textgauge
