// Cuts a text into tokens, in two stages. The first writes it as UTF-8 and puts spaces wherever a
// rule needs to know about Unicode; for ASCII that is a copy. The second finds the tokens in those
// bytes, 64 at a time.
#pragma once

#include <string>
#include <string_view>

#include "buffer.hpp"
#include "text/tercom.hpp"
#include "text/unicode.hpp"

namespace textgauge {

enum class Split {
  kWhitespace,
  kMteval13a,
  kInternational,
  kMixed,
  kChinese,
  kEachCharacter,
  kAsciiWords,
  kUnicodeWords,
  kChrfWords,
  // These take code points as they are, and never come to the tokenizer (see Encoder).
  kCodePoints,
  kCodePointsStripped,
  kCodePointsWithoutSpace,
};

struct TokenizerOptions {
  Split split = Split::kWhitespace;
  bool lowercase = false;
  bool words_only = false;  // Drop the tokens that have no letter or digit.
  bool stem = false;
  TercomOptions tercom;

  bool splits_all_punctuation() const { return split == Split::kInternational || split == Split::kMixed; }
  bool by_code_point() const { return split >= Split::kCodePoints; }
};

// Token i is bytes[starts[i]] to bytes[ends[i]]. At least 16 readable bytes follow every start.
struct Tokens {
  const uint8_t* bytes;
  const uint32_t* starts;
  const uint32_t* ends;
  size_t count;

  std::string_view operator[](size_t i) const {
    return {reinterpret_cast<const char*>(bytes) + starts[i], ends[i] - starts[i]};
  }
};

class Tokenizer {
 public:
  explicit Tokenizer(const TokenizerOptions& options) : options_(options) {}

  // The result is valid until the next call.
  Tokens operator()(const Text& text, bool is_reference);

 private:
  Text rewrite(const Text& text, bool is_reference);
  void write_utf8(const Text& text, bool lowercase);
  void undo_markup();
  bool find_tokens();
  void peel_punctuation();
  void keep_words();
  void stem_words();

  TokenizerOptions options_;
  std::u32string wide_, wide_scratch_;
  Buffer<uint8_t> bytes_;
  size_t size_ = 0;
  Buffer<uint32_t> starts_, ends_, peeled_starts_, peeled_ends_;
  size_t count_ = 0;
};

}  // namespace textgauge
