#include "python/as_given.hpp"

#include <nanobind/stl/vector.h>

#include "python/views.hpp"

namespace textgauge {
namespace {

// Shorter work keeps the GIL: getting it back from a busy thread takes a thousand times as long.
constexpr size_t kCharactersWorthTheGil = 4096;
constexpr size_t kCharactersPerThread = 16384;
constexpr size_t kMostOrders = 1024;

enum Doubt { kBlank = 1, kMarked = 2, kUncut = 4, kDecomposed = 8 };

Job job_for(const TokenizerOptions& tokenizer, Kernel kernel, size_t orders, const Text* outputs,
            GroupedTexts references) {
  Job job{tokenizer, references,         nullptr, references.segments, nullptr, references.offsets,
          {outputs}, {{kernel, orders}}, {}};
  if (orders > kMostOrders) throw nb::value_error("too many orders");
  if (job.requests[0].reads_tokens()) throw nb::value_error("this kernel is not sacreBLEU's");
  return job;
}

size_t rows_of(const Job& job) {
  return job.requests[0].per_segment() ? job.outputs : job.first_pair[job.outputs];
}

void run(Job& job, double* cells, size_t characters, size_t threads) {
  job.tables.push_back({cells, rows_of(job)});
  if (characters < kCharactersWorthTheGil) return run_job(job, 1, [] {});
  threads = std::min(threads, 1 + characters / kCharactersPerThread);
  without_gil([&](const Poll& poll) { run_job(job, threads, poll); });
}

nb::tuple count_segment(const TokenizerOptions& tokenizer, Kernel kernel, size_t orders, nb::handle strings) {
  const Texts texts(strings, false);
  if (texts.segments() < 2) throw nb::value_error("an output and a reference are needed");
  const Views views(texts, tokenizer);
  const size_t offsets[] = {0, texts.segments() - 1};
  Job job = job_for(tokenizer, kernel, orders, views.data(), {views.data() + 1, offsets, 1});
  const size_t rows = rows_of(job), columns = job.requests[0].columns();
  Buffer<double> cells;
  run(job, cells.reserve(rows * columns), texts.characters(), 1);

  const size_t size = rows * columns, totals = job.requests[0].per_segment() ? orders : 0;
  const nb::object counts = nb::steal(PyList_New(size + totals));
  if (!counts) throw nb::python_error();
  size_t filled = 0;
  const auto append = [&](double value) {
    PyObject* count = PyLong_FromLong(static_cast<long>(value));
    if (!count) throw nb::python_error();
    PyList_SET_ITEM(counts.ptr(), filled++, count);
  };
  for (size_t row = 0; row < rows; ++row) {
    for (size_t column = 0; column < columns; ++column) append(cells[column * rows + row]);
  }
  for (size_t n = 0; n < totals; ++n) append(std::max(cells[0] - n, 0.0));
  const Texts::Survey survey = texts.survey();
  const bool blank_reference = !survey.blank.empty() && survey.blank.back() > 0;
  return nb::make_tuple(counts, kBlank * blank_reference | kMarked * !survey.marked.empty() |
                                    kUncut * !survey.unspaced.empty() |
                                    kDecomposed * !survey.may_compose.empty());
}

nb::object count_corpus(const TokenizerOptions& tokenizer, Kernel kernel, size_t orders, const Texts& outputs,
                        const Texts& references, const std::vector<size_t>& offsets, size_t threads) {
  const size_t segments = outputs.views().size();
  if (offsets.size() != segments + 1 || offsets[0] != 0 || offsets.back() > references.views().size() ||
      std::adjacent_find(offsets.begin(), offsets.end(), std::greater_equal<>()) != offsets.end()) {
    throw nb::value_error("each output needs references of its own");
  }
  const Views output_views(outputs, tokenizer), reference_views(references, tokenizer);
  Job job = job_for(tokenizer, kernel, orders, output_views.data(),
                    {reference_views.data(), offsets.data(), segments});
  const auto [array, cells] = new_array<double>({rows_of(job), job.requests[0].columns()});
  run(job, cells, outputs.characters() + references.characters(), threads);
  return array;
}

}  // namespace

void bind_as_given(nb::module_& module) {
  module.def("count_segment", &count_segment);
  module.def("count_corpus", &count_corpus);
}

}  // namespace textgauge
