// Operations on 64-bit words that need no more than a processor's baseline instructions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef _MSC_VER
#include <intrin.h>
#endif

namespace textgauge {

using Word = uint64_t;
constexpr size_t kWordBits = 64;
constexpr Word kAllBits = ~Word{0};

// Precondition: word != 0.
inline unsigned lowest_bit(Word word) {
#ifdef _MSC_VER
  unsigned long index;
  _BitScanForward64(&index, word);
  return index;
#else
  return static_cast<unsigned>(__builtin_ctzll(word));
#endif
}

inline int count_bits(Word word) {
  word -= (word >> 1) & 0x5555555555555555;
  word = (word & 0x3333333333333333) + ((word >> 2) & 0x3333333333333333);
  return static_cast<int>((((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101) >> 56);
}

// The lowest `count` bits; all of them from 64 on.
inline Word low_bits(size_t count) { return count >= kWordBits ? kAllBits : (Word{1} << count) - 1; }

inline size_t words_for(size_t bits) { return (bits + kWordBits - 1) / kWordBits; }

inline Word load_word(const void* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

}  // namespace textgauge
