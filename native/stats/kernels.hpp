// The inner loops of correlation and resampling. No result depends on `threads`.
#pragma once

#include "stats/sample.hpp"

namespace textgauge {

enum PairKind { kConcordant, kDiscordant, kMetricTie, kHumanTie, kBothTie, kPairKinds };

struct PairRule {
  // Human scores closer than this are no pair. At 0, equal scores are a human tie.
  double gap;
  // Metric scores that differ by no more than this are tied.
  double tie;
};

// Fills out[kind][group][draw] with the number of pairs. Copies of one point do not pair with each other.
// Two more planes follow the kinds: the number of points, and the lesser number of distinct scores.
// Cost: n log k for each draw, where people gave k distinct scores.
constexpr size_t kCountPlanes = kPairKinds + 2;
void count_pairs(const Sample& sample, PairRule rule, const Weights& weights, double* out, size_t threads,
                 const Poll& poll);

// Fills out[kind][point] with the number of pairs that the point is in. Cost: n log k.
void count_partners(const Sample& sample, PairRule rule, double* out, const Poll& poll);

// Fills out[group][draw] with Pearson's correlation of the scores or of their mean ranks, or with NaN
// where a side is constant. Cost: n for each draw.
void correlate(const Sample& sample, bool ranks, const Weights& weights, double* out, size_t threads,
               const Poll& poll);

// The lowest tie threshold at which the pairs that agree are worth most, where a pair of group g is worth
// worth[g] (Deutsch et al. 2023). All pairs together must be worth less than 2^63.
// Cost: little more than one step for each pair, and no memory for pairs.
double calibrate_ties(const Sample& sample, const int64_t* worth, const Poll& poll);

// Rows of `width` numbers, in groups like the points of a Sample.
constexpr size_t kWidest = 4;
struct Rows {
  const double* cells;
  size_t width;
  const int64_t* starts;
  size_t groups;
};

// Each draw chooses each row with probability 1/2, as a function of `key` and of both their numbers.
// Fills out[row][i] with 1 if draws[i] chooses the row, and otherwise with 0.
void choose_subsets(uint64_t key, size_t rows, const int64_t* draws, size_t count, uint8_t* out);

// Fills out[column][group][i] with the sum of the rows that draw first + i chooses.
// Cost: n / 8 for each draw, by the method of the Four Russians.
void sum_subsets(const Rows& rows, uint64_t key, size_t first, size_t count, double* out, size_t threads,
                 const Poll& poll);

// Fills out[i][unit] with how often resample first + i, which is `units` draws with replacement, has the
// unit. Cost: n for each resample.
void count_draws(uint64_t key, uint32_t units, uint32_t first, size_t count, float* out, const Poll& poll);

}  // namespace textgauge
