// The module textgauge._native_treebank. _native_treebank.pyi describes it.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <utility>

#include "checkpoint.hpp"
#include "text/vocabulary.hpp"
#include "treebank/alignment.hpp"
#include "treebank/conllu.hpp"

namespace textgauge {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

// While it lives, Ctrl-C stops a kernel. The GIL is kept, since it is what guards a Tally.
class Interruptible {
  const Poll poll_ = [] {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
  const PollScope scope_{poll_};
};

nb::str to_str(std::string_view text) { return nb::str(text.data(), text.size()); }

std::string_view utf8(nb::handle text) {
  Py_ssize_t size;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (!bytes) throw nb::python_error();
  return {bytes, static_cast<size_t>(size)};
}

nb::bytes packed(const std::vector<Symbol>& symbols) {
  return nb::bytes(symbols.data(), symbols.size() * sizeof(Symbol));
}

class Tally {
 public:
  Tally(nb::object focus, nb::object normalize)
      : focus_(std::move(focus)), normalize_(std::move(normalize)) {}

  // Numbers the token that spell(out) appends.
  template <class Spell>
  Symbol number(Spell spell) {
    token_.clear();
    spell(token_);
    const size_t size = token_.size();
    token_.append(16, '\0');  // The vocabulary reads past the end.
    vocabulary_.make_room(1);
    return vocabulary_.add(std::string_view(token_.data(), size));
  }

  nb::bytes encode(const nb::list& tokens) {
    std::vector<Symbol> symbols;
    for (nb::handle token : tokens) symbols.push_back(number([&](std::string& out) { out += utf8(token); }));
    return packed(symbols);
  }

  std::tuple<size_t, size_t, size_t> add(const nb::bytes& predicted, const nb::bytes& gold) {
    // The callbacks may let another thread in, so they come before any use of the buffers.
    while (in_focus_.size() < vocabulary_.size()) {
      const auto symbol = static_cast<Symbol>(in_focus_.size());
      const nb::str token = to_str(vocabulary_.spelling(symbol));
      const nb::object normal = normalize_.is_none() ? nb::object(token) : normalize_(token);
      const bool matches = focus_.is_none() || !focus_(normal).is_none();
      const Symbol same =
          normal.equal(token) ? symbol : number([&](std::string& out) { out += utf8(normal); });
      if (in_focus_.size() != symbol) continue;
      in_focus_.push_back(matches);
      normal_.push_back(same);
    }
    const Pair pair{unpack(predicted, predicted_), unpack(gold, gold_), in_focus_.size()};
    const Interruptible interruptible{};
    found_.clear();
    focus_.is_none() ? alignment_.common(pair, found_) : alignment_.focused(pair, in_focus_, found_);

    counts_.resize(pair.alphabet);
    const size_t golds = count(pair.reference, &Counts::gold);  // First, for the order of ties.
    return {count(pair.output, &Counts::predicted), golds, count(sequence_of(found_), &Counts::correct)};
  }

  std::tuple<size_t, size_t, size_t> totals() const {
    return {total_.predicted, total_.gold, total_.correct};
  }

  nb::list commonest(size_t most) const {
    std::vector<Symbol> order = seen_;
    std::stable_sort(order.begin(), order.end(),
                     [&](Symbol a, Symbol b) { return counts_[a].uses() > counts_[b].uses(); });
    order.resize(std::min(most, order.size()));
    nb::list rows;
    for (Symbol symbol : order) {
      const Counts counts = counts_[symbol];
      rows.append(nb::make_tuple(to_str(vocabulary_.spelling(symbol)), counts.predicted, counts.gold,
                                 counts.correct));
    }
    return rows;
  }

 private:
  struct Counts {
    size_t predicted = 0, gold = 0, correct = 0;
    size_t uses() const { return predicted + gold; }
  };

  Sequence unpack(const nb::bytes& bytes, std::vector<Symbol>& symbols) const {
    symbols.resize(bytes.size() / sizeof(Symbol));
    if (!symbols.empty()) std::memcpy(symbols.data(), bytes.data(), symbols.size() * sizeof(Symbol));
    for (Symbol& symbol : symbols) {
      if (symbol >= in_focus_.size()) throw nb::value_error("these tokens are another tally's");
      symbol = normal_[symbol];
    }
    return sequence_of(symbols);
  }

  size_t count(Sequence symbols, size_t Counts::* column) {
    size_t added = 0;
    for (Symbol symbol : symbols) {
      if (!in_focus_[symbol]) continue;
      if (counts_[symbol].uses() == 0) seen_.push_back(symbol);
      ++(counts_[symbol].*column);
      ++added;
    }
    total_.*column += added;
    return added;
  }

  nb::object focus_, normalize_;
  Vocabulary vocabulary_;
  Alignment alignment_;
  std::string token_;
  std::vector<uint8_t> in_focus_ = std::vector<uint8_t>(1);  // By symbol, as are the counts.
  std::vector<Symbol> normal_ = std::vector<Symbol>(1);      // The symbol of a token's normalized form.
  std::vector<Counts> counts_;
  Counts total_;
  std::vector<Symbol> seen_, predicted_, gold_, found_;
};

class Reader {
 public:
  using Attributes = std::vector<std::tuple<std::string, Field, std::string>>;

  Reader(Tally& tally, const Attributes& attributes) : tally_(tally), tree_(converted(attributes)) {}

  nb::list read(const nb::str& lines) {
    nb::list sentences;
    const std::string_view text = utf8(lines);
    held_.push_back(lines);  // The tree points into the strings.
    try {
      for (size_t start = 0, end; start <= text.size(); start = end + 1) {
        end = std::min(text.find('\n', start), text.size());
        if (!tree_.read(text.substr(start, end - start))) continue;
        if (tree_.close()) sentences.append(sentence());
        tree_.clear();
        held_.erase(held_.begin(), held_.end() - 1);
      }
    } catch (const Fault& fault) {
      tree_.clear();
      PyErr_SetObject(
          PyExc_SyntaxError,
          nb::make_tuple(nb::make_tuple(fault.kind, fault.line, fault.found, fault.expected)).ptr());
      throw nb::python_error();
    }
    return sentences;
  }

  const Tree& tree() const { return tree_; }

 private:
  static std::vector<Attribute> converted(const Attributes& given) {
    std::vector<Attribute> attributes;
    for (const auto& [prefix, field, key] : given) attributes.push_back({prefix.c_str()[0], field, key});
    return attributes;
  }

  nb::tuple sentence() {
    symbols_.clear();
    for (size_t word = 1; word <= tree_.size(); ++word) {
      symbols_.push_back(tally_.number([&](std::string& out) { tree_.spell(word, out); }));
    }
    return nb::make_tuple(to_str(tree_.id()), tree_.first_line(), packed(symbols_), tree_.letters());
  }

  Tally& tally_;
  Tree tree_;
  std::vector<nb::object> held_;
  std::vector<Symbol> symbols_;
};

std::vector<Symbol> common(const std::vector<Symbol>& predicted, const std::vector<Symbol>& gold) {
  size_t alphabet = 0;
  for (const auto* side : {&predicted, &gold}) {
    for (Symbol symbol : *side) alphabet = std::max(alphabet, size_t{symbol} + 1);
  }
  const Interruptible interruptible{};
  std::vector<Symbol> found;
  Alignment().common({sequence_of(predicted), sequence_of(gold), alphabet}, found);
  return found;
}

nb::tuple as_tuple(LineCount lines) { return nb::make_tuple(lines.count, lines.first); }

}  // namespace
}  // namespace textgauge

NB_MODULE(_native_treebank, module) {
  using namespace textgauge;
  nb::set_leak_warnings(false);

  nb::enum_<Field> fields(module, "Field");
  int index = 0;  // The names are in the order of the enum.
  for (const char* name :
       {"form",     "lemma", "upos",     "xpos",        "deprel",         "udeprel", "sdeprel",
        "feats",    "misc",  "raw_deps", "feats_split", "misc_split",     "ord",     "children",
        "siblings", "depth", "edge",     "dir",         "no_space_after", "gloss"}) {
    fields.value(name, static_cast<Field>(index++));
  }
  nb::class_<Tally>(module, "Tally")
      .def(nb::init<nb::object, nb::object>(), "focus"_a.none(), "normalize"_a = nb::none())
      .def("encode", &Tally::encode, "tokens"_a)
      .def("add", &Tally::add, "predicted"_a, "gold"_a)
      .def("totals", &Tally::totals)
      .def("commonest", &Tally::commonest, "most"_a);
  nb::class_<Reader>(module, "Reader")
      .def(nb::init<Tally&, const Reader::Attributes&>(), "tally"_a, "attributes"_a, nb::keep_alive<1, 2>())
      .def("read", &Reader::read, "lines"_a)
      .def("needs_heads", [](const Reader& reader) { return reader.tree().needs_heads(); })
      .def("heads", [](const Reader& reader) { return reader.tree().heads; })
      .def("short_lines", [](const Reader& reader) { return as_tuple(reader.tree().short_lines); })
      .def("missing_heads", [](const Reader& reader) { return as_tuple(reader.tree().missing_heads); });
  module.def("common", &common, "predicted"_a, "gold"_a);
}
