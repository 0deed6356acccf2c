// Points with a human and a metric score, in groups, and the weights that resample them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "parallel.hpp"

namespace textgauge {

// Group g holds the points from starts[g] to starts[g + 1]. In that range, `by_human` and `by_metric` list
// those points in ascending order. Scores are finite.
struct Sample {
  const double *human, *metric;
  const int64_t *by_human, *by_metric;  // null for Pearson's r, which needs no order
  const int64_t* starts;
  size_t groups;
};

// One group, with its points numbered from 0.
struct Group {
  Group(const Sample& sample, size_t index)
      : begin(static_cast<size_t>(sample.starts[index])),
        size(static_cast<size_t>(sample.starts[index + 1]) - begin),
        human(sample.human + begin),
        metric(sample.metric + begin),
        human_order(sample.by_human ? sample.by_human + begin : nullptr),
        metric_order(sample.by_metric ? sample.by_metric + begin : nullptr) {}

  size_t by_human(size_t rank) const { return static_cast<size_t>(human_order[rank]) - begin; }
  size_t by_metric(size_t rank) const { return static_cast<size_t>(metric_order[rank]) - begin; }

  size_t begin, size;
  const double *human, *metric;
  const int64_t *human_order, *metric_order;
};

// Draws differ only in their weights, so kernels take several in step. That spreads the cost of each
// unpredictable branch over all of them, and the compiler turns the loops into vector instructions.
constexpr size_t kLanes = 16;
using Lanes = std::array<double, kLanes>;
struct alignas(64) Counts : std::array<int32_t, kLanes> {};

template <class Step>
void each_lane(Step step) {
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC unroll 4  // Unrolled in full, the loop is no longer vectorised.
#endif
  for (size_t lane = 0; lane < kLanes; ++lane) step(lane);
}

// Returns work(), compiled for AVX2 if the processor has it. No operation is fused, so results are the same.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(TEXTGAUGE_PORTABLE)
template <class Work>
__attribute__((target("avx2"), flatten)) auto with_avx2(const Work& work) {
  return work();
}
template <class Work>
auto vectorised(const Work& work) {
  return __builtin_cpu_supports("avx2") ? with_avx2(work) : work();
}
#else
template <class Work>
auto vectorised(const Work& work) {
  return work();
}
#endif

// In draw d, point p counts table[unit[p] * draws + d] times.
struct Weights {
  const uint8_t* table;
  const int64_t* unit;
  size_t draws;

  size_t blocks() const { return (draws + kLanes - 1) / kLanes; }
  size_t lanes(size_t block) const { return std::min(kLanes, draws - block * kLanes); }

  // How often a point counts in each draw of the block.
  Counts of(size_t point, size_t block) const {
    const uint8_t* row = table + static_cast<size_t>(unit[point]) * draws + block * kLanes;
    uint8_t times[kLanes] = {};
    if (const size_t used = lanes(block); used == kLanes) {
      std::memcpy(times, row, kLanes);  // A fixed size needs no call.
    } else {
      std::memcpy(times, row, used);
    }
    Counts counts;
    each_lane([&](size_t lane) { counts[lane] = times[lane]; });
    return counts;
  }

  void load(const Group& group, size_t block, std::vector<Counts>& into) const {
    into.resize(group.size);
    for (size_t p = 0; p < group.size; ++p) into[p] = of(group.begin + p, block);
  }
};

}  // namespace textgauge
