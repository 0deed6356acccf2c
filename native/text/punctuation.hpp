// The rule by which the mteval family of tokenizers splits punctuation off, except inside numbers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "text/unicode.hpp"

namespace textgauge {

// The ASCII punctuation that mteval-v13a always makes a token of.
inline bool always_splits(char32_t c) {
  return c < 0x80 && (properties(c) & (kPunctuation | kSymbol)) && c != '\'' && c != '-' && c != '.' &&
         c != ',';
}

// Whether the mark at `at` becomes a token of its own.
//
// mteval makes two passes with regular expressions: one splits a mark from a non-number before it, one
// from a non-number after it. Matches cannot overlap, so the first pass takes every other mark of a
// run, and the second takes the rest. Only a run's last mark, with a number after it, can escape both.
// The ends of the text count as numbers unless it is `padded` with spaces.
template <class Character, class IsMark, class IsNumber>
bool mark_splits(const Character* text, size_t size, size_t at, bool padded, IsMark is_mark,
                 IsNumber is_number) {
  if (at + 1 == size ? padded : !is_number(text[at + 1])) return true;
  size_t first = at;
  while (first > 0 && is_mark(text[first - 1])) --first;
  const bool after_non_number = first == 0 ? padded : !is_number(text[first - 1]);
  return after_non_number == ((at - first) % 2 == 0);
}

// Whether mteval-v13a makes a token of the ASCII punctuation at `at`.
template <class Character>
bool mteval_splits(const Character* text, size_t size, size_t at, bool padded) {
  const auto is_mark = [](char32_t c) { return c == '.' || c == ','; };
  if (is_mark(text[at])) return mark_splits(text, size, at, padded, is_mark, is_digit);
  if (text[at] == '-') return at > 0 && is_digit(text[at - 1]);
  return always_splits(text[at]);
}

// Replaces in place, from left to right, and returns the new size. Precondition: `to` is ASCII and no
// longer than `from`.
template <class Character>
size_t replace_all(Character* text, size_t size, std::string_view from, std::string_view to) {
  const auto same = [](char wanted, Character c) { return static_cast<Character>(wanted) == c; };
  size_t kept = 0;
  for (size_t i = 0; i < size;) {
    if (size - i >= from.size() && std::equal(from.begin(), from.end(), text + i, same)) {
      for (char c : to) text[kept++] = static_cast<Character>(c);
      i += from.size();
    } else {
      text[kept++] = text[i++];
    }
  }
  return kept;
}

// One entity after the other, so that "&amp;lt;" ends as "<".
template <class Character>
size_t decode_entities(Character* text, size_t size) {
  size = replace_all(text, size, "&quot;", "\"");
  size = replace_all(text, size, "&amp;", "&");
  size = replace_all(text, size, "&lt;", "<");
  return replace_all(text, size, "&gt;", ">");
}

// Puts spaces around each character for which splits(its index) holds.
template <class Splits>
void pad_where(std::u32string& text, std::u32string& scratch, Splits splits) {
  scratch.resize(3 * text.size());
  char32_t* out = scratch.data();
  for (size_t i = 0; i < text.size(); ++i) {
    const bool alone = splits(i);
    if (alone) *out++ = ' ';
    *out++ = text[i];
    if (alone) *out++ = ' ';
  }
  text.assign(scratch.data(), out);
}

}  // namespace textgauge
