// Sorts 64 bytes at a time into white space, ASCII punctuation and the rest.
#pragma once

#include "bits.hpp"
#include "text/unicode.hpp"

// SSE2 is part of every x86-64 processor, so it needs no check at run time.
#if (defined(__x86_64__) || defined(_M_X64)) && !defined(TEXTGAUGE_PORTABLE)
#define TEXTGAUGE_SSE2
#include <emmintrin.h>
#endif

namespace textgauge {

struct ByteClasses {
  Word space = 0;
  Word other = 0;  // ASCII that is no letter, digit or space.
  Word digit = 0;
  Word stop = 0;  // Full stops and commas.
};

inline ByteClasses classify_bytes(const uint8_t* bytes) {
  ByteClasses classes;
#ifdef TEXTGAUGE_SSE2
  // Moves the range to the bottom of the signed bytes, where one comparison tests both its ends.
  const auto within = [](__m128i values, int first, int last) {
    return _mm_cmplt_epi8(_mm_add_epi8(values, _mm_set1_epi8(static_cast<char>(0x80 - first))),
                          _mm_set1_epi8(static_cast<char>(0x80 + last - first + 1)));
  };
  Word in_word = 0;
  for (unsigned at = 0; at < kWordBits; at += 16) {
    const __m128i values = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + at));
    const __m128i space = _mm_or_si128(within(values, '\t', '\r'), within(values, 0x1c, ' '));
    const __m128i letter = within(_mm_or_si128(values, _mm_set1_epi8(0x20)), 'a', 'z');
    const __m128i stop = _mm_cmpeq_epi8(_mm_or_si128(values, _mm_set1_epi8(',' ^ '.')), _mm_set1_epi8('.'));
    const auto bits = [at](__m128i signs) {
      return Word{static_cast<unsigned>(_mm_movemask_epi8(signs))} << at;
    };
    classes.space |= bits(space);
    classes.digit |= bits(within(values, '0', '9'));
    classes.stop |= bits(stop);
    in_word |= bits(_mm_or_si128(letter, values));
  }
  classes.other = ~(classes.space | classes.digit | in_word);
#else
  for (unsigned at = 0; at < kWordBits; ++at) {
    const uint8_t kind = bytes[at] < 0x80 ? kBasicPlane[bytes[at]] : uint8_t{kWordCharacter};
    classes.space |= Word{(kind & kSpace) != 0} << at;
    classes.other |= Word{(kind & (kSpace | kWordCharacter)) == 0} << at;
    classes.digit |= Word{is_digit(bytes[at])} << at;
    classes.stop |= Word{bytes[at] == '.' || bytes[at] == ','} << at;
  }
#endif
  return classes;
}

}  // namespace textgauge
