#include "python/generation.hpp"

#include <optional>

#include "kernels/cider.hpp"
#include "kernels/sari.hpp"
#include "kernels/variety.hpp"
#include "python/views.hpp"

using namespace nanobind::literals;

namespace textgauge {
namespace {

Views parallel_to(const Texts& outputs, const Texts& texts, const TokenizerOptions& options) {
  if (texts.segments() != outputs.views().size()) throw nb::value_error("one entry per output");
  return {texts, options};
}

// A table of row(output, its index), which returns a std::array.
template <class Row>
nb::object table_of(const Texts& outputs, const TokenizerOptions& options, Row row) {
  require_tokens(options);
  const Views views(outputs, options);
  const size_t rows = outputs.views().size();
  const auto table = new_array<double>({rows, std::tuple_size_v<decltype(row(Text{}, 0))>});
  without_gil([&](const Poll& poll) {
    for (size_t i = 0; i < rows; ++i) {
      const auto values = row(views.data()[i], i);
      for (size_t k = 0; k < values.size(); ++k) table.second[k * rows + i] = values[k];
      poll();
    }
  });
  return table.first;
}

nb::object sari(const Texts& outputs, const Texts& sources, const Texts& references,
                const TokenizerOptions& options) {
  const Views inputs = parallel_to(outputs, sources, options),
              all = parallel_to(outputs, references, options);
  const GroupedTexts groups = all.grouped();
  Sari kernel(options);
  return table_of(outputs, options, [&](const Text& output, size_t i) {
    return kernel(output, inputs.data()[i], groups.texts + groups.offsets[i], groups.count(i));
  });
}

nb::object variety(const Texts& outputs, const Texts* sources, const TokenizerOptions& options,
                   size_t order) {
  std::optional<Views> inputs;
  if (sources) inputs.emplace(parallel_to(outputs, *sources, options));
  Variety kernel(options, order);
  return table_of(outputs, options, [&](const Text& output, size_t i) {
    return kernel(output, inputs ? inputs->data() + i : nullptr);
  });
}

void init_idf(IdfWeights* self, const Texts& references, const TokenizerOptions& options) {
  require_tokens(options);
  const Views views(references, options);
  without_gil([&](const Poll& poll) { new (self) IdfWeights(views.grouped(), options, poll); });
}

nb::object cider(const IdfWeights& idf, const Texts& outputs, const Texts& references) {
  const Views all = parallel_to(outputs, references, idf.tokenizer);
  const GroupedTexts groups = all.grouped();
  Cider kernel(idf);
  return table_of(outputs, idf.tokenizer, [&](const Text& output, size_t i) {
    return std::array<double, 1>{kernel(output, groups.texts + groups.offsets[i], groups.count(i))};
  });
}

}  // namespace

void bind_generation(nb::module_& module) {
  module.def("sari", &sari, "outputs"_a, "sources"_a, "references"_a, "tokenizer"_a);
  module.def("variety", &variety, "outputs"_a, "sources"_a.none(), "tokenizer"_a, "order"_a);
  nb::class_<IdfWeights>(module, "IdfWeights")
      .def("__init__", &init_idf, "references"_a, "tokenizer"_a)
      .def_prop_ro("informative", &IdfWeights::informative)
      .def("cider", &cider, "outputs"_a, "references"_a);
}

}  // namespace textgauge
