// CoNLL-U (Plus), line by line: checks each tree, and spells its words by the attributes that are asked for.
#pragma once

#include <array>
#include <bitset>
#include <string>
#include <string_view>
#include <vector>

#include "bits.hpp"

namespace textgauge {

// clang-format off
enum class Field {
  form, lemma, upos, xpos, deprel, udeprel, sdeprel, feats, misc, raw_deps, feats_split, misc_split,
  ord, children, siblings, depth, edge, dir, no_space_after, gloss
};
// clang-format on

struct Attribute {
  char relative;  // p, l, r or c; anything else is the word itself.
  Field field;
  std::string key;  // of one feature in feats or misc, or empty
};

// Python has the words for it.
struct Fault {
  const char* kind;
  size_t line;
  std::string found;
  size_t expected = 0;
};

// The lines on which something that is allowed, but suspicious, was found.
struct LineCount {
  size_t count = 0, first = 0;
  void note(size_t line) { first = count++ ? first : line; }
};

class Tree {
 public:
  // Takes the next line, which must stay in place until clear(). True if it ends a block. Throws Fault.
  bool read(std::string_view line);
  // Whether the block had a word line. If so, the tree is checked and ready. Throws Fault.
  bool close();
  void clear();

  // Appends the values of a word, from 1 to size(), joined by underscores.
  void spell(size_t word, std::string& out) const;

  size_t size() const { return nodes_.size() - 1; }
  std::string_view id() const { return id_; }
  size_t first_line() const { return first_line_; }
  // A hash of the forms that does not depend on where they are split.
  uint32_t letters() const;

  // A line that lacks a column of these attributes is a Fault.
  explicit Tree(std::vector<Attribute> attributes);
  bool needs_heads() const { return needed_[kHead]; }
  LineCount short_lines, missing_heads;
  size_t heads = 0;  // How many words had one.

 private:
  enum Column { kId, kForm, kLemma, kUpos, kXpos, kFeats, kHead, kDeprel, kDeps, kMisc, kColumns };
  struct Node {
    std::array<std::string_view, kColumns> columns;
    size_t line = 0, head = 0, depth = 0, children = 0, first_child = 0, next_sibling = 0;
  };

  void read_comment(std::string_view line);
  void read_layout(std::string_view names);
  void read_word(std::string_view line);
  void append(size_t word, const Attribute& attribute, std::string& out) const;

  std::vector<Attribute> attributes_;
  std::bitset<kColumns> needed_;
  // What `# global.columns` says each column is, with kColumns for another. Empty for plain CoNLL-U.
  std::vector<size_t> layout_;
  std::vector<Node> nodes_;  // The first is the artificial root.
  std::string_view id_;
  size_t line_ = 0, first_line_ = 0;
};

}  // namespace textgauge
