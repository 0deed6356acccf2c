// The module textgauge._native_meteor. _native_meteor.pyi describes it.
#include <algorithm>
#include <string>
#include <vector>

#include "meteor/alignment.hpp"
#include "python/bindings.hpp"
#include "text/porter.hpp"

namespace textgauge {
namespace {

using namespace nb::literals;
using Integers = Vector<int64_t>;

// The stemmer takes a byte for a letter. To its rules, a letter beyond ASCII is a consonant that matters
// only in being doubled or not, so two bytes can stand for them all. No rule moves such a letter.
nb::object stem(const nb::str& word) {
  const Py_ssize_t size = PyUnicode_GetLength(word.ptr());
  std::vector<Py_UCS4> letters(size);
  std::string bytes(size, '\0');
  unsigned char stand_in = 0x80;
  for (Py_ssize_t i = 0; i < size; ++i) {
    letters[i] = PyUnicode_ReadChar(word.ptr(), i);
    stand_in ^= i > 0 && letters[i] != letters[i - 1];
    bytes[i] = static_cast<char>(letters[i] < 0x80 ? letters[i] : stand_in);
  }
  letters.resize(porter_stem(bytes.data(), bytes.size()));
  for (size_t i = 0; i < letters.size(); ++i) {
    if (const auto byte = static_cast<unsigned char>(bytes[i]); byte < 0x80) letters[i] = byte;
  }
  PyObject* stemmed = PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, letters.data(), letters.size());
  if (!stemmed) throw nb::python_error();
  return nb::steal(stemmed);
}

void require_below(const Integers& numbers, size_t limit) {
  const auto fits = [limit](int64_t number) { return static_cast<uint64_t>(number) < limit; };
  if (!std::all_of(numbers.data(), numbers.data() + numbers.size(), fits)) {
    throw nb::value_error("a number is out of range");
  }
}

Lists lists(const Integers& numbers, const Integers& offsets) {
  require_below(offsets, numbers.size() + 1);
  if (offsets.size() == 0 || !std::is_sorted(offsets.data(), offsets.data() + offsets.size())) {
    throw nb::value_error("the offsets must rise");
  }
  return {numbers.data(), offsets.data()};
}

nb::object align(Integers words, Integers text_offsets, Integers stems, Integers synonyms,
                 Integers synonym_offsets, Integers outputs, Integers references) {
  const Lists texts = lists(words, text_offsets), synonym_lists = lists(synonyms, synonym_offsets);
  const size_t stem_count = synonym_offsets.size() - 1, pairs = outputs.size();
  require_below(words, stems.size());
  require_below(stems, stem_count);
  require_below(synonyms, stem_count);
  require_below(outputs, text_offsets.size() - 1);
  require_below(references, text_offsets.size() - 1);
  if (references.size() != pairs) throw nb::value_error("outputs and references differ in number");

  const auto array = new_array<double>({pairs, 2});
  without_gil([&](const Poll& poll) {
    Aligner aligner(stems.data(), synonym_lists, std::max(stems.size(), stem_count));
    for (size_t i = 0; i < pairs; ++i) {
      if (i % 64 == 0) poll();
      checkpoint(texts[outputs(i)].size + texts[references(i)].size);
      const Alignment alignment = aligner(texts[outputs(i)], texts[references(i)]);
      array.second[i] = static_cast<double>(alignment.matches);
      array.second[pairs + i] = static_cast<double>(alignment.chunks);
    }
  });
  return array.first;
}

}  // namespace
}  // namespace textgauge

NB_MODULE(_native_meteor, module) {
  using namespace textgauge;
  module.def("stem", &stem, "word"_a);
  module.def("align", &align, "words"_a, "text_offsets"_a, "stems"_a, "synonyms"_a, "synonym_offsets"_a,
             "outputs"_a, "references"_a);
}
