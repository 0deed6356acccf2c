#include "text/porter.hpp"

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace textgauge {
namespace {

struct Rule {
  std::string_view suffix, replacement;
};

// What the rules ask about the letters before a suffix, under the paper's names.
struct Shape {
  int m = 0;               // Vowel-consonant sequences.
  bool has_vowel = false;  // *v*
  bool ends_consonant = false;
  bool ends_double = false;  // *d
  bool ends_short = false;   // *o, or just a vowel and a consonant
};

Shape shape_of(std::string_view stem) {
  Shape shape;
  unsigned consonants = 0;  // One bit a letter, the last letter lowest.
  for (size_t i = 0; i < stem.size(); ++i) {
    const char c = stem[i];
    const bool after_consonant = consonants & 1;
    const bool vowel =
        c == 'a' || c == 'e' || c == 'i' || c == 'o' || c == 'u' || (c == 'y' && after_consonant);
    shape.has_vowel |= vowel;
    shape.m += !vowel && i > 0 && !after_consonant;
    consonants = consonants << 1 | !vowel;
  }
  const size_t size = stem.size();
  shape.ends_consonant = consonants & 1;
  shape.ends_double = size >= 2 && shape.ends_consonant && stem[size - 1] == stem[size - 2];
  shape.ends_short = size == 2 ? consonants == 0b01
                               : (consonants & 0b111) == 0b101 && !(stem.back() >= 'w' && stem.back() <= 'y');
  return shape;
}

class Stemmer {
 public:
  Stemmer(char* word, size_t size) : word_(word), size_(size) {}

  size_t run() {
    if (size_ <= 2 || irregular()) return size_;
    plurals();
    participles();
    if (ends("y") && size_ > 2 && before(1).ends_consonant) word_[size_ - 1] = 'i';
    double_suffixes();
    apply_first({{"icate", "ic"},
                 {"ative", ""},
                 {"alize", "al"},
                 {"iciti", "ic"},
                 {"ical", "ic"},
                 {"ful", ""},
                 {"ness", ""}},
                1);
    last_suffixes();
    if (ends("e")) {
      const Shape stem = before(1);
      size_ -= stem.m > 1 || (stem.m == 1 && !stem.ends_short);
    }
    size_ -= ends("ll") && before(1).m > 1;
    return size_;
  }

 private:
  bool ends(std::string_view suffix) const {
    return size_ >= suffix.size() &&
           std::equal(suffix.rbegin(), suffix.rend(), std::make_reverse_iterator(word_ + size_));
  }

  Shape before(size_t suffix_size) const { return shape_of({word_, size_ - suffix_size}); }

  void replace(const Rule& rule) {
    size_ -= rule.suffix.size();
    for (char c : rule.replacement) word_[size_++] = c;
  }

  // Only the first rule whose suffix fits is tried.
  void apply_first(std::initializer_list<Rule> rules, int least_m) {
    for (const Rule& rule : rules) {
      if (!ends(rule.suffix)) continue;
      if (least_m == 0 || before(rule.suffix.size()).m >= least_m) replace(rule);
      return;
    }
  }

  bool irregular() {
    static constexpr Rule kForms[] = {
        {"sky", "sky"},       {"skies", "sky"},       {"dying", "die"},       {"lying", "lie"},
        {"tying", "tie"},     {"news", "news"},       {"inning", "inning"},   {"innings", "inning"},
        {"outing", "outing"}, {"outings", "outing"},  {"canning", "canning"}, {"cannings", "canning"},
        {"howe", "howe"},     {"proceed", "proceed"}, {"exceed", "exceed"},   {"succeed", "succeed"}};
    for (const Rule& form : kForms) {
      if (size_ != form.suffix.size() || !ends(form.suffix)) continue;
      replace(form);
      return true;
    }
    return false;
  }

  // Step 1a.
  void plurals() {
    apply_first({{"sses", "ss"}, {"ies", size_ == 4 ? "ie" : "i"}, {"ss", "ss"}, {"s", ""}}, 0);
  }

  // Step 1b.
  void participles() {
    if (ends("ied")) return replace({"ied", size_ == 4 ? "ie" : "i"});
    if (ends("eed")) return apply_first({{"eed", "ee"}}, 1);
    const size_t suffix_size = ends("ed") ? 2 : ends("ing") ? 3 : 0;
    if (suffix_size == 0) return;
    const Shape stem = before(suffix_size);
    if (!stem.has_vowel) return;
    size_ -= suffix_size;
    if (stem.ends_double) {
      size_ -= !(ends("l") || ends("s") || ends("z"));
    } else if (ends("*d")) {
      replace({"*d", "d"});  // NLTK also takes the name of the rule above for a suffix.
    } else if (ends("at") || ends("bl") || ends("iz") || (stem.m == 1 && stem.ends_short)) {
      word_[size_++] = 'e';
    }
  }

  // Step 2.
  void double_suffixes() {
    apply_first({{"alli", "al"}}, 1);
    if (ends("logi")) return apply_first({{"ogi", "og"}}, 1);
    apply_first(
        {{"ational", "ate"}, {"tional", "tion"}, {"enci", "ence"}, {"anci", "ance"},   {"izer", "ize"},
         {"bli", "ble"},     {"entli", "ent"},   {"eli", "e"},     {"ousli", "ous"},   {"ization", "ize"},
         {"ation", "ate"},   {"ator", "ate"},    {"alism", "al"},  {"iveness", "ive"}, {"fulness", "ful"},
         {"ousness", "ous"}, {"aliti", "al"},    {"iviti", "ive"}, {"biliti", "ble"},  {"fulli", "ful"}},
        1);
  }

  // Step 4.
  void last_suffixes() {
    if (ends("sion") || ends("tion")) return apply_first({{"ion", ""}}, 2);
    for (std::string_view suffix : {"al", "ance", "ence", "er", "ic", "able", "ible", "ant", "ement", "ment",
                                    "ent", "ou", "ism", "ate", "iti", "ous", "ive", "ize"}) {
      if (ends(suffix)) return apply_first({{suffix, ""}}, 2);
    }
  }

  char* word_;
  size_t size_;
};

}  // namespace

size_t porter_stem(char* word, size_t size) { return Stemmer(word, size).run(); }

}  // namespace textgauge
