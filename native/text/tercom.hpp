// The optional text normalization of tercom, the original TER program, as sacreBLEU has it.
#pragma once

#include <string>

namespace textgauge {

struct TercomOptions {
  bool normalized = false;
  bool no_punct = false;
  bool asian_support = false;

  bool any() const { return normalized || no_punct; }
};

void apply_tercom(const TercomOptions& options, std::u32string& text, std::u32string& scratch);

}  // namespace textgauge
