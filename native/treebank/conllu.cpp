#include "treebank/conllu.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

namespace textgauge {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kMostWords = 500'000;  // in a sentence, which is kept whole
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kColumnNames[] = {"ID",    "FORM", "LEMMA",  "UPOS", "XPOS",
                                             "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"};

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

std::string_view trim_end(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view trim_start(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return text;
}

bool read_number(std::string_view text, size_t& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

// Whether an ID is a range, as in 1-2, or that of an empty node, as in 3.1.
bool is_not_a_word(std::string_view id) {
  const size_t at = id.find_first_of("-.");
  size_t number;
  return at != kNowhere && read_number(id.substr(0, at), number) && read_number(id.substr(at + 1), number);
}

// The value in a comment such as `# key = value`.
std::optional<std::string_view> value_in_comment(std::string_view line, std::string_view key) {
  line = trim_start(line.substr(1));
  if (line.size() <= key.size() || line.substr(0, key.size()) != key) return std::nullopt;
  line.remove_prefix(key.size());
  if (line[0] != '=' && !is_blank(line[0])) return std::nullopt;
  line = trim_start(line);
  return trim_start(line.substr(line[0] == '='));
}

// Calls visit(position) for each tab, looking at eight bytes at once.
template <class Visit>
void for_each_tab(std::string_view line, Visit visit) {
  size_t at = 0;
#if !defined(__BYTE_ORDER__) || __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
  constexpr Word kLow = 0x7f7f7f7f7f7f7f7f;
  for (; at + 8 <= line.size(); at += 8) {
    const Word bytes = load_word(line.data() + at) ^ 0x0909090909090909;
    for (Word tabs = ~(((bytes & kLow) + kLow) | bytes | kLow); tabs; tabs &= tabs - 1) {
      visit(at + lowest_bit(tabs) / 8);
    }
  }
#endif
  for (; at < line.size(); ++at) {
    if (line[at] == '\t') visit(at);
  }
}

// The value in a list such as Case=Nom|Flag. The last one counts, and a key alone is True.
std::string_view value_of(std::string_view list, std::string_view key) {
  std::string_view value = "";
  if (list == "_") return value;
  for (size_t start = 0, end; start <= list.size(); start = end + 1) {
    end = std::min(list.find('|', start), list.size());
    const std::string_view part = list.substr(start, end - start);
    const size_t equals = part.find('=');
    if (part.substr(0, equals) == key) value = equals == kNowhere ? "True" : part.substr(equals + 1);
  }
  return value;
}

}  // namespace

Tree::Tree(std::vector<Attribute> attributes) : attributes_(std::move(attributes)) {
  // In the order of Field.
  constexpr Column kSources[] = {kForm,  kLemma, kUpos, kXpos,  kDeprel, kDeprel, kDeprel,
                                 kFeats, kMisc,  kDeps, kFeats, kMisc,   kId,     kHead,
                                 kHead,  kHead,  kHead, kHead,  kMisc,   kMisc};
  for (const Attribute& attribute : attributes_) {
    needed_.set(kSources[static_cast<size_t>(attribute.field)]);
    if (attribute.relative == 'p' || attribute.relative == 'c') needed_.set(kHead);
  }
  needed_.reset(kId);  // Words can be counted.
  clear();
}

void Tree::clear() {
  constexpr std::string_view root = "<ROOT>";
  nodes_.assign(1, Node{{"0", root, root, root, root, "_", "_", root, "_", "_"}});
  id_ = "";
  first_line_ = 0;
}

bool Tree::read(std::string_view line) {
  ++line_;
  if (line.substr(0, kByteOrderMark.size()) == kByteOrderMark) line.remove_prefix(kByteOrderMark.size());
  line = trim_end(line);
  if (line.empty()) return true;
  if (first_line_ == 0) first_line_ = line_;
  bool is_comment = line[0] == '#';
  if (is_comment && !layout_.empty() && layout_[0] != kId) {  // Then a word's line can begin with # too.
    const size_t tabs = static_cast<size_t>(std::count(line.begin(), line.end(), '\t'));
    is_comment = tabs + 1 != layout_.size() || (tabs == 0 && line.find_first_of(" =") != kNowhere);
  }
  is_comment ? read_comment(line) : read_word(line);
  return false;
}

void Tree::read_comment(std::string_view line) {
  if (const auto id = value_in_comment(line, "sent_id")) id_ = *id;
  if (line.find("global.columns") == kNowhere) return;
  std::string spaced(line);  // A line that was pasted from a web page may have no-break spaces.
  for (size_t at = 0; (at = spaced.find("\xc2\xa0", at)) != kNowhere;) spaced.replace(at++, 2, "  ");
  if (const auto names = value_in_comment(spaced, "global.columns")) read_layout(*names);
}

void Tree::read_layout(std::string_view names) {
  std::bitset<kColumns> present;
  layout_.clear();
  while (!names.empty()) {
    std::string name(names.substr(0, names.find_first_of(" \t")));
    names = trim_start(names.substr(name.size()));
    for (char& c : name) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    if (name == "UPOSTAG" || name == "XPOSTAG") name.resize(4);  // Their names in UD 1.
    const auto column =
        static_cast<size_t>(std::find(kColumnNames, kColumnNames + kColumns, name) - kColumnNames);
    if (column < kColumns && present[column]) throw Fault{"twice", line_, name};
    if (column < kColumns) present.set(column);
    layout_.push_back(column);
  }
  for (size_t column = 0; column < kColumns; ++column) {
    if (needed_[column] && !present[column])
      throw Fault{"undeclared", line_, std::string(kColumnNames[column])};
  }
}

void Tree::read_word(std::string_view line) {
  Node& node = nodes_.emplace_back();
  const bool is_plus = !layout_.empty();
  bool has_id = !is_plus;
  if (is_plus) node.columns.fill("_");
  size_t count = 0, start = 0;
  const auto take = [&](size_t end) {
    const size_t column = count < layout_.size() ? layout_[count] : count;
    if (column < kColumns) node.columns[column] = {line.data() + start, end - start};
    has_id |= column == kId;
    ++count;
    start = end + 1;
  };
  for_each_tab(line, take);
  take(line.size());
  if (is_plus && count != layout_.size())
    throw Fault{"declared", line_, std::to_string(count), layout_.size()};
  if (!is_plus && count == 1) throw Fault{"tabs", line_, std::string(line)};
  if (!is_plus && count > kColumns) throw Fault{"columns", line_, std::to_string(count)};

  size_t number = size();
  if (has_id && !read_number(node.columns[kId], number)) {
    if (!is_not_a_word(node.columns[kId])) throw Fault{"id", line_, std::string(node.columns[kId])};
    nodes_.pop_back();
    return;
  }
  if (number != size()) throw Fault{"order", line_, std::string(node.columns[kId]), size()};
  if (number > kMostWords) throw Fault{"length", line_, "", kMostWords};
  if (!is_plus && count < kColumns) {
    short_lines.note(line_);
    for (size_t column = count; column < kColumns; ++column) {
      if (needed_[column]) throw Fault{"short", line_, std::string(kColumnNames[column]), count};
      node.columns[column] = "_";
    }
  }
  node.line = line_;
  if (node.columns[kHead] == "_") {
    missing_heads.note(line_);
  } else if (read_number(node.columns[kHead], node.head)) {
    ++heads;
  } else {
    throw Fault{"head", line_, std::string(node.columns[kHead])};
  }
}

bool Tree::close() {
  if (size() == 0) return false;
  if (size() == 1 && nodes_[1].columns[kMisc] == "Empty=Yes") nodes_.pop_back();
  for (size_t word = 1; word <= size(); ++word) {
    const Node& node = nodes_[word];
    if (node.head > size()) throw Fault{"range", node.line, std::string(node.columns[kHead]), size()};
  }
  for (size_t word = size(); word > 0; --word) {
    Node& parent = nodes_[nodes_[word].head];
    nodes_[word].next_sibling = parent.first_child;
    parent.first_child = word;
    ++parent.children;

    // Climbs to a word of known depth, and then again to set the depths on the way.
    size_t steps = 0, above = word;
    for (; above != 0 && nodes_[above].depth == 0; above = nodes_[above].head) {
      if (++steps > size()) throw Fault{"cycle", nodes_[above].line, std::to_string(above)};
    }
    for (size_t at = word; steps > 0; at = nodes_[at].head) nodes_[at].depth = nodes_[above].depth + steps--;
  }
  return true;
}

uint32_t Tree::letters() const {
  uint32_t hash = 0;
  for (size_t word = 1; word <= size(); ++word) {
    for (char c : nodes_[word].columns[kForm]) hash = hash * 31 + static_cast<uint8_t>(c);
  }
  return hash;
}

void Tree::spell(size_t word, std::string& out) const {
  bool begun = false;
  for (const Attribute& attribute : attributes_) {
    const auto add = [&](size_t other) {
      if (begun) out += '_';
      begun = true;
      append(other, attribute, out);
    };
    if (attribute.relative == 'p') {
      add(nodes_[word].head);
    } else if (attribute.relative == 'l') {
      add(word - 1);
    } else if (attribute.relative == 'r') {
      if (word < size()) add(word + 1);
    } else if (attribute.relative == 'c') {
      for (size_t child = nodes_[word].first_child; child; child = nodes_[child].next_sibling) add(child);
    } else {
      add(word);
    }
  }
}

void Tree::append(size_t word, const Attribute& attribute, std::string& out) const {
  const Node& node = nodes_[word];
  const auto text = [&](std::string_view value) { out += value; };
  const auto number = [&](auto value) { out += std::to_string(value); };
  const auto tag = [&](Column column) { return node.columns[column] == "_" ? "None" : node.columns[column]; };
  const auto list = [&](Column column) {
    text(attribute.key.empty() ? node.columns[column] : value_of(node.columns[column], attribute.key));
  };
  const auto split = [&](Column column) {
    for (char c : node.columns[column]) out += c == '|' ? '_' : c;
  };
  const std::string_view deprel = node.columns[kDeprel];
  // clang-format off
  switch (attribute.field) {
    case Field::form: return text(node.columns[kForm]);
    case Field::lemma: return text(node.columns[kLemma]);
    case Field::upos: return text(tag(kUpos));
    case Field::xpos: return text(tag(kXpos));
    case Field::deprel: return text(tag(kDeprel));
    case Field::udeprel: return text(tag(kDeprel).substr(0, deprel.find(':')));
    case Field::sdeprel:
      if (const size_t colon = deprel.find(':'); colon != kNowhere) return text(deprel.substr(colon + 1));
      return text(deprel == "_" ? "None" : "");
    case Field::feats: return list(kFeats);
    case Field::misc: return list(kMisc);
    case Field::raw_deps: return text(node.columns[kDeps]);
    case Field::feats_split: return split(kFeats);
    case Field::misc_split: return split(kMisc);
    case Field::ord: return number(word);
    case Field::children: return number(node.children);
    case Field::siblings: return number(word ? nodes_[node.head].children - 1 : 0);
    case Field::depth: return number(node.depth);
    case Field::edge: return number(node.head ? static_cast<int64_t>(word) - static_cast<int64_t>(node.head) : 0);
    case Field::dir: return text(node.head == 0 ? "root" : word < node.head ? "left" : "right");
    case Field::no_space_after: return text(value_of(node.columns[kMisc], "SpaceAfter") == "No" ? "True" : "False");
    case Field::gloss: return text(value_of(node.columns[kMisc], "Gloss"));
  }
  // clang-format on
}

}  // namespace textgauge
