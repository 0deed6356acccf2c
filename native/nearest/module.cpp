// The module textgauge._native_nearest. _native_nearest.pyi describes it.
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cmath>
#include <stdexcept>

#include "nearest/search.hpp"
#include "python/bindings.hpp"

namespace textgauge {
namespace {

using namespace nb::literals;
using Pairs = std::vector<std::pair<size_t, size_t>>;

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

std::string_view view(const nb::bytes& text) { return {text.c_str(), text.size()}; }

nb::object nearest(const std::vector<nb::bytes>& groups, const Pairs& sizes, Vector<double> scores,
                   double perfect, const Costs* costs, size_t threads) {
  require(groups.size() == sizes.size(), "there must be sizes for each group");
  std::vector<std::string_view> texts;
  std::vector<size_t> first_score{0}, first_row{0};
  for (size_t g = 0; g < groups.size(); ++g) {
    const auto [stored, sought] = sizes[g];
    require(stored + sought <= groups[g].size() + 1, "a group has fewer sentences than its sizes say");
    texts.push_back(view(groups[g]));
    first_score.push_back(first_score.back() + stored);
    first_row.push_back(first_row.back() + (sought ? sought : stored));
  }
  require(first_score.back() == scores.size(), "there must be a score for each stored sentence");
  const size_t rows = first_row.back();
  const auto table = new_array<double>({rows, 6});
  const double unit = costs ? static_cast<double>(costs->unit()) : 1;
  const auto make_worker = [&] {
    return [&, sentences = Sentences(), search = Search(costs, perfect)](size_t g) mutable {
      const auto [stored, sought] = sizes[g];
      sentences.read(texts[g]);
      require(sentences.size() == stored + sought, "a group has other sentences than its sizes say");
      size_t row = first_row[g], i = sought ? stored : 0;
      for (const Nearest& found : search(sentences, scores.data() + first_score[g], stored)) {
        const bool has_reference = found.reference_edits != kNoLimit;
        const double cells[] = {found.ties ? found.score_sum / static_cast<double>(found.ties) : NAN,
                                found.ties ? static_cast<double>(found.distance) / unit : NAN,
                                static_cast<double>(found.identical),
                                static_cast<double>(sentences[i++].size),
                                has_reference ? static_cast<double>(found.reference_edits) : NAN,
                                has_reference ? static_cast<double>(found.reference_size) : NAN};
        for (size_t k = 0; k < 6; ++k) table.second[k * rows + row] = cells[k];
        ++row;
      }
    };
  };
  without_gil([&](const Poll& poll) { parallel_for(texts.size(), threads, make_worker, poll); });
  return table.first;
}

nb::object distances(const nb::bytes& group, size_t first) {
  Sentences sentences;
  sentences.read(view(group));
  require(first <= sentences.size(), "there is no such sentence");
  const size_t rows = sentences.size() - first;
  const auto table = new_array<Cost>({rows, sentences.size()});
  const auto make_worker = [&] {
    DistancesFrom plain;
    plain.reset(sentences.words().size());
    return [&, plain = std::move(plain)](size_t row) mutable {
      plain.load(sentences[first + row]);
      for (size_t j = 0; j < sentences.size(); ++j) table.second[j * rows + row] = plain.to(sentences[j]);
    };
  };
  without_gil([&](const Poll& poll) { parallel_for(rows, 1, make_worker, poll); });
  return table.first;
}

std::vector<std::pair<Cost, std::string>> align(const nb::bytes& group, const Pairs& pairs,
                                                const Costs& costs) {
  Sentences sentences;
  sentences.read(view(group));
  WeightedDistance weighted;
  weighted.prepare(costs, sentences.words());
  std::vector<std::pair<Cost, std::string>> alignments;
  for (const auto& [from, to] : pairs) {
    require(from < sentences.size() && to < sentences.size(), "there is no such sentence");
    alignments.push_back(weighted.align(sentences[from], sentences[to]));
  }
  return alignments;
}

}  // namespace
}  // namespace textgauge

NB_MODULE(_native_nearest, module) {
  using namespace textgauge;
  nb::set_leak_warnings(false);

  nb::class_<Costs>(module, "Costs").def(nb::init<Cost, const CostTable&>(), "unit"_a, "table"_a);
  module.def("nearest", &nearest, "groups"_a, "sizes"_a, "scores"_a, "perfect"_a, "costs"_a.none(),
             "threads"_a);
  module.def("distances", &distances, "group"_a, "first"_a);
  module.def("align", &align, "group"_a, "pairs"_a, "costs"_a);
}
