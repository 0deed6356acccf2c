#include "text/tercom.hpp"

#include <algorithm>
#include <string_view>

#include "text/punctuation.hpp"

namespace textgauge {
namespace {

bool is_among(char32_t c, std::u32string_view set) { return set.find(c) != set.npos; }

bool is_asian_punctuation(char32_t c) {
  return c > 0x3000 &&
         (between(c, 0x3008, 0x3011) || between(c, 0x3014, 0x301f) || between(c, 0xff61, 0xff65) ||
          is_among(c, U"\u3001\u3002\u30fb\uff01\uff02\uff08\uff09\uff0c\uff0e\uff1a\uff1b\uff1f"));
}

// Kana are not here: sacreBLEU's patterns for them never match.
bool is_ideograph(char32_t c) {
  return between(c, 0x2e80, 0x2eff) || between(c, 0x31c0, 0x31ef) || between(c, 0x3200, 0x4dbf) ||
         between(c, 0x4e00, 0x9fff) || between(c, 0xf900, 0xfaff) || between(c, 0xfe30, 0xfe4f);
}

// "'s" is split off before a plain space or what gets one, but not before a full stop, comma or tab.
void split_possessives(std::u32string& text, std::u32string& scratch) {
  scratch.clear();
  for (size_t i = 0; i < text.size(); ++i) {
    const bool possessive = text[i] == '\'' && i + 1 < text.size() && text[i + 1] == 's' &&
                            (i + 2 == text.size() || text[i + 2] == ' ' || always_splits(text[i + 2]));
    if (possessive) scratch += U' ';
    scratch += text[i];
  }
  text.swap(scratch);
}

}  // namespace

void apply_tercom(const TercomOptions& options, std::u32string& text, std::u32string& scratch) {
  if (options.normalized) {
    size_t size = replace_all(text.data(), text.size(), "\n-", "");
    size = replace_all(text.data(), size, "\n", " ");
    text.resize(decode_entities(text.data(), size));
    split_possessives(text, scratch);
    pad_where(text, scratch, [&](size_t i) {
      return mteval_splits(text.data(), text.size(), i, true) ||
             (options.asian_support && (is_ideograph(text[i]) || is_asian_punctuation(text[i])));
    });
  }
  if (options.no_punct) {
    const auto dropped = [&](char32_t c) {
      return is_among(c, U".,?:;!\"()") || (options.asian_support && is_asian_punctuation(c));
    };
    text.erase(std::remove_if(text.begin(), text.end(), dropped), text.end());
  }
  std::replace_if(text.begin(), text.end(), [](char32_t c) { return has(c, kSpace); }, U' ');
}

}  // namespace textgauge
