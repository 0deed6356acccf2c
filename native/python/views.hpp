#pragma once

#include "python/bindings.hpp"
#include "python/texts.hpp"

namespace textgauge {

inline void require_tokens(const TokenizerOptions& options) {
  if (options.by_code_point()) throw nb::value_error("this split has no tokens");
}

// The texts as one tokenizer must see them.
class Views {
 public:
  Views(const Texts& texts, const TokenizerOptions& tokenizer) : texts_(texts) {
    if (tokenizer.lowercase) lowered_ = texts.lowered(keep_);
  }
  const Text* data() const { return lowered_.empty() ? texts_.views().data() : lowered_.data(); }
  GroupedTexts grouped() const { return {data(), texts_.offsets().data(), texts_.segments()}; }

 private:
  const Texts& texts_;
  std::vector<nb::object> keep_;
  std::vector<Text> lowered_;
};

}  // namespace textgauge
