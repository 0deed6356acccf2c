// Turns a segment's references, and then any number of outputs, into sequences of symbols.
#pragma once

#include <vector>

#include "text/tokenizer.hpp"
#include "text/vocabulary.hpp"

namespace textgauge {

struct EncodedText {
  Buffer<Symbol> symbols;
  size_t size = 0;
  std::vector<size_t> line_ends;  // In tokens; only if the encoder keeps lines.

  Sequence sequence() const { return {symbols.data(), size}; }
};

// One segment's references, prepared. Reading it from several threads is safe.
struct EncodedReferences {
  Vocabulary vocabulary;
  std::vector<EncodedText> texts;  // The first `count`; the others keep their memory for reuse.
  size_t count = 0;
  size_t alphabet = 0;
};

class Encoder {
 public:
  Encoder(const TokenizerOptions& options, bool keep_lines)
      : options_(options), keep_lines_(keep_lines), tokenizer_(options) {}

  void encode_references(const Text* texts, size_t count, EncodedReferences& references);
  void encode_output(const Text& text, const EncodedReferences& references, EncodedText& output);

  // Those of the last output, until the next call. A split by code point has none.
  const Tokens& output_tokens() const { return output_tokens_; }

 private:
  template <class Number>
  void encode_code_points(Text text, EncodedText& encoded, Number number) const;
  template <class Number>
  void encode_tokens(const Tokens& tokens, EncodedText& encoded, Number number) const;

  TokenizerOptions options_;
  bool keep_lines_;
  Tokenizer tokenizer_;
  Tokens output_tokens_{};
};

}  // namespace textgauge
