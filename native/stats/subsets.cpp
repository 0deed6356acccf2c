#include "stats/kernels.hpp"
#include "stats/split_mix.hpp"

namespace textgauge {
namespace {

constexpr size_t kChunk = 32, kTables = kChunk / 8;

// A chunk's bits in an even draw, and above them those in the next draw.
uint64_t two_draws(uint64_t key, uint64_t chunk, uint64_t draw) {
  return split_mix(key, (chunk << 32) + draw / 2);
}

template <size_t Width>
struct alignas(Width * sizeof(double)) Sum {
  double columns[Width];

  Sum operator+(const Sum& other) const {
    Sum sum;
    for (size_t column = 0; column < Width; ++column)
      sum.columns[column] = columns[column] + other.columns[column];
    return sum;
  }
};

template <size_t Width>
void sum_group(const Rows& rows, size_t group, uint64_t key, size_t first, size_t count, double* out) {
  const auto begin = static_cast<size_t>(rows.starts[group]),
             end = static_cast<size_t>(rows.starts[group + 1]);
  const size_t even = first - first % 2;
  std::vector<Sum<Width>> sums(count + 2);
  // For each byte of a draw's bits, the sums of all subsets of its eight rows.
  Sum<Width> tables[kTables][256];
  for (size_t chunk = begin / kChunk; chunk * kChunk < end; ++chunk) {
    if (chunk % 16 == 0) checkpoint(end - begin + count);
    for (size_t byte = 0; byte < kTables; ++byte) {
      Sum<Width>* const table = tables[byte];
      table[0] = {};
      for (size_t bit = 0; bit < 8; ++bit) {
        const size_t at = chunk * kChunk + byte * 8 + bit, known = size_t{1} << bit;
        Sum<Width> row{};
        if (begin <= at && at < end) std::copy_n(rows.cells + at * rows.width, rows.width, row.columns);
        for (size_t subset = 0; subset < known; ++subset) table[known + subset] = table[subset] + row;
      }
    }
    const auto sum = [&](uint32_t chosen) {
      return (tables[0][chosen & 255] + tables[1][chosen >> 8 & 255]) +
             (tables[2][chosen >> 16 & 255] + tables[3][chosen >> 24]);
    };
    for (size_t i = 0; even + i < first + count; i += 2) {
      const uint64_t bits = two_draws(key, chunk, even + i);
      sums[i] = sums[i] + sum(static_cast<uint32_t>(bits));
      sums[i + 1] = sums[i + 1] + sum(static_cast<uint32_t>(bits >> 32));
    }
  }
  for (size_t column = 0; column < rows.width; ++column) {
    double* const line = out + (column * rows.groups + group) * count;
    for (size_t i = 0; i < count; ++i) line[i] = sums[first - even + i].columns[column];
  }
}

}  // namespace

void choose_subsets(uint64_t key, size_t rows, const int64_t* draws, size_t count, uint8_t* out) {
  std::vector<uint32_t> chosen(count);
  uint32_t* const bits = chosen.data();
  for (size_t row = 0; row < rows; ++row, out += count) {
    for (size_t i = 0; row % kChunk == 0 && i < count; ++i) {
      const auto draw = static_cast<uint64_t>(draws[i]);
      bits[i] = static_cast<uint32_t>(two_draws(key, row / kChunk, draw) >> (draw % 2 * 32));
    }
    for (size_t i = 0; i < count; ++i) out[i] = bits[i] >> (row % kChunk) & 1;
  }
}

void sum_subsets(const Rows& rows, uint64_t key, size_t first, size_t count, double* out, size_t threads,
                 const Poll& poll) {
  const auto sum = [&](size_t group) {
    if (rows.width <= 2) return sum_group<2>(rows, group, key, first, count, out);
    vectorised([&] { sum_group<kWidest>(rows, group, key, first, count, out); });
  };
  const auto make_worker = [&] { return sum; };
  parallel_for(rows.groups, threads, make_worker, poll);
}

}  // namespace textgauge
