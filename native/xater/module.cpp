// The module textgauge._native_xater. _native_xater.pyi describes it.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "python/bindings.hpp"
#include "xater/search.hpp"

namespace textgauge {
namespace {

using namespace nb::literals;

std::optional<int> shift_edits(std::vector<Symbol> output, std::vector<Symbol> reference,
                               uint64_t max_steps) {
  if (reference.empty()) return static_cast<int>(output.size());
  size_t alphabet = 0;
  for (const std::vector<Symbol>* text : {&output, &reference}) {
    for (size_t symbol : *text) alphabet = std::max(alphabet, symbol + 1);
  }
  if (alphabet > output.size() + reference.size()) throw nb::value_error("a number is out of range");
  std::optional<int> edits;
  without_gil([&](const Poll& poll) {
    edits = ShiftSearch(std::move(output), std::move(reference), alphabet, max_steps, poll).edits();
  });
  return edits;
}

}  // namespace
}  // namespace textgauge

NB_MODULE(_native_xater, module) {
  using namespace textgauge;
  module.def("shift_edits", &shift_edits, "output"_a, "reference"_a, "max_steps"_a);
}
