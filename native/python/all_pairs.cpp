#include "python/all_pairs.hpp"

#include <optional>

#include "kernels/ngram_index.hpp"
#include "python/views.hpp"

using namespace nanobind::literals;

namespace textgauge {
namespace {

class AllPairs {
 public:
  AllPairs(const Texts& references, const TokenizerOptions& tokenizer, size_t orders)
      : tokenizer_(tokenizer), orders_(orders) {
    if (references.views().empty()) throw nb::value_error("no references");
    if (references.characters() >> 28) throw nb::value_error("too much text for one index");
    const Views views(references, tokenizer);
    without_gil([&](const Poll& poll) {
      // As the references of one segment, so that they share a vocabulary.
      Encoder(tokenizer, false).encode_references(views.data(), references.views().size(), encoded_);
      std::vector<Sequence> sequences;
      for (const EncodedText& text : encoded_.texts) sequences.push_back(text.sequence());
      index_.emplace(sequences, orders, poll);
    });
  }

  AllPairs(const AllPairs&) = delete;

  nb::tuple count(const Texts& outputs, size_t threads) const {
    constexpr size_t kCharactersPerThread = 2048;  // About what it takes to start one.
    const Views views(outputs, tokenizer_);
    const size_t rows = outputs.views().size(), columns = encoded_.count;
    const auto output_sizes = new_array<double>({rows}), reference_sizes = new_array<double>({columns});
    const auto matches = new_array<int32_t>({columns, rows, orders_});
    for (size_t j = 0; j < columns; ++j) reference_sizes.second[j] = encoded_.texts[j].size;
    const auto make_worker = [&] {
      return [&, encoder = Encoder(tokenizer_, false), output = EncodedText(),
              scratch = NgramIndex::Scratch()](size_t i) mutable {
        encoder.encode_output(views.data()[i], encoded_, output);
        output_sizes.second[i] = output.size;
        index_->match(output.sequence(), matches.second + i * columns, rows * columns, scratch);
      };
    };
    threads = std::min(threads, 1 + outputs.characters() / kCharactersPerThread);
    without_gil([&](const Poll& poll) { parallel_for(rows, threads, make_worker, poll); });
    return nb::make_tuple(output_sizes.first, reference_sizes.first, matches.first.attr("T"));
  }

 private:
  TokenizerOptions tokenizer_;
  size_t orders_;
  EncodedReferences encoded_;
  std::optional<NgramIndex> index_;
};

}  // namespace

void bind_all_pairs(nb::module_& module) {
  nb::class_<AllPairs>(module, "AllPairs")
      .def(nb::init<const Texts&, const TokenizerOptions&, size_t>(), "references"_a, "tokenizer"_a,
           "orders"_a)
      .def("count", &AllPairs::count, "outputs"_a, "threads"_a);
}

}  // namespace textgauge
