#include "python/texts.hpp"

namespace nb = nanobind;

namespace textgauge {
namespace {

// Fills the view in place: returning one with its narrow fields would stall the store buffer.
void set_view(Text& view, nb::handle string) {
  PyObject* object = string.ptr();
  if (!PyUnicode_Check(object)) throw nb::type_error("a text must be a str");
#if PY_VERSION_HEX < 0x030c0000
  if (PyUnicode_READY(object) < 0) throw nb::python_error();
#endif
  view.data = PyUnicode_DATA(object);
  view.size = static_cast<size_t>(PyUnicode_GET_LENGTH(object));
  view.width = static_cast<uint8_t>(PyUnicode_KIND(object));
  view.ascii = PyUnicode_IS_ASCII(object) != 0;
}

inline bool is_blank(const Text& text) {
  return text.size == 0 || (has(text[text.size - 1], kSpace) && text.without_trailing_space().size == 0);
}

bool is_list_or_tuple(nb::handle object) { return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr()); }

struct Items {
  explicit Items(nb::handle list_or_tuple)
      : first(PySequence_Fast_ITEMS(list_or_tuple.ptr())),
        size(PySequence_Fast_GET_SIZE(list_or_tuple.ptr())) {}
  PyObject** begin() const { return first; }
  PyObject** end() const { return first + size; }

  PyObject** first;
  size_t size;
};

// A character of an unspaced script stands for about as much as three letters.
bool is_mostly_unspaced(Text text) {
  size_t unspaced = 0, letters = 0;
  text.visit([&](const auto* characters) {
    for (size_t i = 0; i < text.size; ++i) {
      const uint8_t kind = properties(characters[i]);
      unspaced += (kind & kUnspaced) != 0;
      letters += (kind & (kWordCharacter | kUnspaced | kNumber)) == kWordCharacter;
    }
  });
  return 3 * unspaced > letters;
}

uint8_t all_properties(Text text) {
  return text.visit([&](const auto* characters) {
    uint8_t all = 0;
    for (size_t i = 0; i < text.size; ++i) all |= properties(characters[i]);
    return all;
  });
}

}  // namespace

char32_t lower_beyond_ascii(char32_t c) { return Py_UNICODE_TOLOWER(c); }

Texts::Texts(nb::handle entries, bool grouped) {
  if (!is_list_or_tuple(entries)) throw nb::type_error("texts must come in a list or tuple");
  const Items items(entries);
  strings_.reserve(items.size);
  views_.reserve(items.size);
  offsets_.reserve(items.size + 1);
  offsets_.push_back(0);
  for (PyObject* entry : items) {
    if (grouped && is_list_or_tuple(entry)) {
      add_group(entry);
    } else {
      add(entry);
    }
    offsets_.push_back(views_.size());
  }
}

void Texts::add(nb::handle string) {
  // Positions within a text are 32 bits wide, after it has grown to as much as 18 bytes a character.
  constexpr size_t kLongest = size_t{1} << 27;
  set_view(views_.emplace_back(), string);
  if (views_.back().size > kLongest) throw nb::type_error("a text is too long");
  strings_.push_back(nb::borrow(string));
  characters_ += views_.back().size;
}

void Texts::add_group(nb::handle group) {
  const size_t before = views_.size();
  PyObject* blank = nullptr;
  for (PyObject* item : Items(group)) {
    if (item == Py_None) continue;
    Text view;
    set_view(view, item);
    if (!is_blank(view)) {
      add(item);
    } else if (!blank) {
      blank = item;
    }
  }
  if (views_.size() > before) {
    if (blank) absent_.push_back(segments());
  } else if (blank) {
    add(blank);
  } else {
    throw nb::type_error("a group must have a text");
  }
}

nb::list Texts::strings() const {
  nb::list list;
  for (const nb::object& string : strings_) list.append(string);
  return list;
}

Texts Texts::with_strings(nb::handle strings) const {
  Texts other(strings, false);
  if (other.views_.size() != views_.size()) throw nb::value_error("one string per text");
  other.offsets_ = offsets_;
  return other;
}

std::vector<Text> Texts::lowered(std::vector<nb::object>& keep) const {
  std::vector<Text> views = views_;
  for (size_t i = 0; i < views.size(); ++i) {
    const Text text = views[i];
    const bool needs_context = text.width > 1 && text.visit([&](const auto* characters) {
      uint16_t found = 0;
      for (size_t k = 0; k < text.size; ++k) found |= (characters[k] == 0x130) | (characters[k] == 0x3a3);
      return found != 0;
    });
    if (!needs_context) continue;
    keep.push_back(nb::handle(reinterpret_cast<PyObject*>(&PyUnicode_Type)).attr("lower")(strings_[i]));
    set_view(views[i], keep.back());
  }
  return views;
}

Texts::Survey Texts::survey() const {
  Survey survey;
  survey.absent = absent_;
  survey.fewest = views_.size();
  for (size_t segment = 0; segment < segments(); ++segment) {
    const size_t first = offsets_[segment], end = offsets_[segment + 1];
    survey.fewest = std::min(survey.fewest, end - first);
    survey.most = std::max(survey.most, end - first);
    for (size_t i = first; i < end; ++i) {
      const Text& text = views_[i];
      survey.longest = std::max(survey.longest, text.size);
      if (is_blank(text)) {
        survey.blank.push_back(segment);
        continue;
      }
      if (text.size > 1 && text[text.size - 2] == ' ' && text[text.size - 1] == '.')
        survey.tokenized.push_back(segment);
      if (text.width == 1) continue;
      if (text[0] == 0xfeff) survey.marked.push_back(segment);
      const uint8_t all = all_properties(text);
      if (all & kMayCompose) survey.may_compose.push_back(i);
      if (i == first && (all & kUnspaced) && is_mostly_unspaced(text)) survey.unspaced.push_back(segment);
    }
  }
  return survey;
}

}  // namespace textgauge
