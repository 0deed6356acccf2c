#include "kernels/cder.hpp"

#include "checkpoint.hpp"

namespace textgauge {

size_t Cder::operator()(const Pair& pair) {
  return pair.output.size < kWordBits ? in_one_word(pair) : in_many_words(pair);
}

size_t Cder::in_one_word(const Pair& pair) {
  const size_t size = pair.output.size;
  Word* const masks = masks_.filled(pair.alphabet, 0);
  for (size_t i = 0; i < size; ++i) masks[pair.output[i]] |= Word{2} << i;
  Word least = 1;
  size_t edits = 0;
  for (Symbol symbol : pair.reference) {
    const Word free = least << 1 & masks[symbol];
    edits += !free;
    // One edit buys an insertion, a substitution, or a jump to a match.
    least = free ? free : least | least << 1 | masks[symbol];
  }
  return edits + !(least >> size & 1);
}

size_t Cder::in_many_words(const Pair& pair) {
  const size_t size = pair.output.size, words = words_for(size + 1);
  Occurrences* const occurrences = occurrences_.filled(pair.alphabet, {0, 0, nullptr});
  uint32_t* const previous = previous_.reserve(size + 1);
  for (uint32_t at = 1; at <= size; ++at) {
    Occurrences& of_symbol = occurrences[pair.output[at - 1]];
    previous[at] = of_symbol.last;
    of_symbol = {of_symbol.count + 1, at, nullptr};
  }
  // Only the symbols that occur `words` times keep their mask, and at most 64 can.
  Word* unused = masks_.reserve((kWordBits + 1) * words);
  Word* least = rows_.filled(2 * words, 0);
  Word* free = least + words;
  least[0] = 1;
  size_t edits = 0;
  for (Symbol symbol : pair.reference) {
    checkpoint(size);
    Occurrences& of_symbol = occurrences[symbol];
    const Word* mask = of_symbol.mask;
    if (!mask) {
      std::fill_n(unused, words, 0);
      for (uint32_t at = of_symbol.last; at; at = previous[at])
        unused[at / kWordBits] |= Word{1} << at % kWordBits;
      mask = unused;
      if (of_symbol.count >= words) {
        of_symbol.mask = mask;
        unused += words;
      }
    }
    Word any = free[0] = least[0] << 1 & mask[0];
    for (size_t w = 1; w < words; ++w) any |= free[w] = (least[w] << 1 | least[w - 1] >> 63) & mask[w];
    if (!any) {
      ++edits;
      free[0] = least[0] | least[0] << 1 | mask[0];
      for (size_t w = 1; w < words; ++w) free[w] = least[w] | least[w] << 1 | least[w - 1] >> 63 | mask[w];
    }
    std::swap(least, free);
  }
  return edits + !(least[size / kWordBits] >> size % kWordBits & 1);
}

}  // namespace textgauge
