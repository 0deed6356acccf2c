#include "counting.hpp"

#include <numeric>

#include "kernels/lcs.hpp"
#include "kernels/ngrams.hpp"
#include "kernels/ter.hpp"
#include "parallel.hpp"

namespace textgauge {
namespace {

class RowWriter {
 public:
  RowWriter(const Table& table, size_t row) : cell_(table.cells + row), stride_(table.rows) {}

  RowWriter& operator<<(size_t value) {
    cell_[column_++ * stride_] = static_cast<double>(static_cast<int64_t>(value));
    return *this;
  }

 private:
  double* cell_;
  size_t stride_, column_ = 0;
};

bool needs_lines(const std::vector<Request>& requests) {
  return std::any_of(requests.begin(), requests.end(),
                     [](const Request& r) { return r.kernel == Kernel::kUnionLcs; });
}

class Worker {
 public:
  explicit Worker(const Job& job) : job_(job), encoder_(job.tokenizer, needs_lines(job.requests)) {}

  void operator()(size_t index) {
    const size_t segment = job_.segment_of ? job_.segment_of[index] : index;
    if (!job_.prepared) {
      const GroupedTexts& all = job_.references;
      encoder_.encode_references(all.texts + all.offsets[segment], all.count(segment), scratch_);
    }
    const EncodedReferences& references = job_.prepared ? job_.prepared[segment] : scratch_;
    const Table* table = job_.tables.data();
    for (const Text* system : job_.systems) {
      encoder_.encode_output(system[index], references, output_);
      for (const Request& request : job_.requests) {
        if (request.per_segment()) {
          count_pooled(request.orders, references, RowWriter(*table, index));
        } else {
          for (size_t r = 0; r < references.count; ++r) {
            count_pair(request, references.texts[r], references.alphabet,
                       RowWriter(*table, job_.first_pair[index] + r));
          }
        }
        ++table;
      }
    }
  }

 private:
  void count_pair(const Request& request, const EncodedText& reference, size_t alphabet, RowWriter row) {
    const Pair pair{output_.sequence(), reference.sequence(), alphabet};
    row << output_.size << reference.size;
    switch (request.kernel) {
      case Kernel::kNgrams:
      case Kernel::kPooledNgrams:
        ngrams_.match(pair, request.orders, matches_.reserve(request.orders));
        for (size_t n = 0; n < request.orders; ++n) row << matches_[n];
        break;
      case Kernel::kEditDistance:
        row << edit_distance_(pair);
        break;
      case Kernel::kTer: {
        const Ter::Result result = ter_(pair);
        row << result.edits << result.limited;
        break;
      }
      case Kernel::kLcs:
        row << lcs_.length(pair);
        break;
      case Kernel::kUnionLcs:
        row << lcs_.union_hits(pair, output_.line_ends, reference.line_ends)
            << (output_.line_ends.size() + reference.line_ends.size() > 2);
        break;
    }
  }

  void count_pooled(size_t orders, const EncodedReferences& references, RowWriter row) {
    if (references.count == 1)
      return count_pair({Kernel::kNgrams, orders}, references.texts[0], references.alphabet, row);
    const size_t size = output_.size;
    const auto nearness = [size](size_t other) {
      return std::make_pair(std::max(size, other) - std::min(size, other), other);
    };
    uint8_t* const marks = marks_.filled(orders * size, 0);
    size_t nearest = references.texts[0].size;
    for (size_t r = 0; r < references.count; ++r) {
      const Sequence reference = references.texts[r].sequence();
      ngrams_.match({output_.sequence(), reference, references.alphabet}, orders, matches_.reserve(orders),
                    marks);
      if (nearness(reference.size) < nearness(nearest)) nearest = reference.size;
    }
    row << size << nearest;
    for (size_t n = 0; n < orders; ++n)
      row << std::accumulate(marks + n * size, marks + (n + 1) * size, size_t{0});
  }

  const Job& job_;
  Encoder encoder_;
  EncodedReferences scratch_;
  EncodedText output_;
  NgramMatcher ngrams_;
  EditDistance edit_distance_;
  Ter ter_;
  Lcs lcs_;
  Buffer<uint32_t> matches_;
  Buffer<uint8_t> marks_;
};

}  // namespace

size_t Request::columns() const {
  if (kernel == Kernel::kNgrams || kernel == Kernel::kPooledNgrams) return 2 + orders;
  return kernel == Kernel::kTer || kernel == Kernel::kUnionLcs ? 4 : 3;
}

std::vector<EncodedReferences> prepare_references(const GroupedTexts& references,
                                                  const TokenizerOptions& tokenizer, size_t threads,
                                                  const Poll& poll) {
  std::vector<EncodedReferences> prepared(references.segments);
  const auto make_worker = [&] {
    return [&, encoder = Encoder(tokenizer, true)](size_t i) mutable {
      encoder.encode_references(references.texts + references.offsets[i], references.count(i), prepared[i]);
    };
  };
  parallel_for(references.segments, threads, make_worker, poll);
  return prepared;
}

void run_job(const Job& job, size_t threads, const Poll& poll) {
  parallel_for(job.outputs, threads, [&job] { return Worker(job); }, poll);
}

}  // namespace textgauge
