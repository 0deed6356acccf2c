#include <cmath>
#include <limits>

#include "stats/kernels.hpp"

namespace textgauge {
namespace {

// Scores that spread less than this, relative to their mean, differ only by rounding.
constexpr double kNoise = 1e-14;

using Values = std::vector<Lanes>;

void find_mean_ranks(const Group& group, const double* scores, const int64_t* order,
                     const std::vector<Counts>& weights, Values& ranks) {
  const auto point = [&](size_t rank) { return static_cast<size_t>(order[rank]) - group.begin; };
  ranks.resize(group.size);
  Lanes seen{};
  for (size_t begin = 0, end = 0; begin < group.size; begin = end) {
    // Twice the mean rank, less one: a correlation does not notice.
    Lanes rank = seen;
    for (; end < group.size && scores[point(end)] == scores[point(begin)]; ++end) {
      for (size_t lane = 0; lane < kLanes; ++lane) seen[lane] += weights[point(end)][lane];
    }
    for (size_t lane = 0; lane < kLanes; ++lane) rank[lane] += seen[lane];
    for (size_t at = begin; at < end; ++at) ranks[point(at)] = rank;
  }
}

// A power of two that brings the scores near 1, so that their squares neither overflow nor vanish.
double scale_of(const double* scores, size_t size) {
  double largest = std::numeric_limits<double>::min();
  for (size_t p = 0; p < size; ++p) largest = std::max(largest, std::abs(scores[p]));
  return std::ldexp(1.0, -std::ilogb(largest));
}

// The corrected two-pass algorithm (Chan, Golub and LeVeque 1983). x(point, lane) and y give the values.
template <class WeightsOf, class X, class Y>
Lanes pearson(size_t points, WeightsOf weights_of, X x, Y y) {
  Lanes size{}, mean_x{}, mean_y{}, sum_x{}, sum_y{}, xx{}, yy{}, xy{}, result;
  for (size_t p = 0; p < points; ++p) {
    const Counts& weights = weights_of(p);
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const double weight = weights[lane];
      size[lane] += weight;
      mean_x[lane] += weight * x(p, lane);
      mean_y[lane] += weight * y(p, lane);
    }
  }
  for (size_t lane = 0; lane < kLanes; ++lane) {
    size[lane] = std::max(size[lane], 1.0);
    mean_x[lane] /= size[lane];
    mean_y[lane] /= size[lane];
  }
  for (size_t p = 0; p < points; ++p) {
    const Counts& weights = weights_of(p);
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const double weight = weights[lane], dx = x(p, lane) - mean_x[lane], dy = y(p, lane) - mean_y[lane];
      sum_x[lane] += weight * dx;
      sum_y[lane] += weight * dy;
      xx[lane] += weight * dx * dx;
      yy[lane] += weight * dy * dy;
      xy[lane] += weight * dx * dy;
    }
  }
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const double n = size[lane];
    const double spread_x = xx[lane] - sum_x[lane] * sum_x[lane] / n;
    const double spread_y = yy[lane] - sum_y[lane] * sum_y[lane] / n;
    const auto varies = [n](double spread, double mean) {
      return spread > n * kNoise * kNoise * mean * mean;
    };
    const double covariance = xy[lane] - sum_x[lane] * sum_y[lane] / n;
    result[lane] = varies(spread_x, mean_x[lane]) && varies(spread_y, mean_y[lane])
                       ? std::clamp(covariance / std::sqrt(spread_x * spread_y), -1.0, 1.0)
                       : std::numeric_limits<double>::quiet_NaN();
  }
  return result;
}

class Correlator {
 public:
  Lanes correlate(const Group& group, bool ranks, const Weights& weights, size_t block) {
    checkpoint(group.size);
    if (ranks) {
      weights.load(group, block, weights_);
      find_mean_ranks(group, group.human, group.human_order, weights_, human_);
      find_mean_ranks(group, group.metric, group.metric_order, weights_, metric_);
      return pearson(
          group.size, [&](size_t p) -> const Counts& { return weights_[p]; },
          [&](size_t p, size_t lane) { return human_[p][lane]; },
          [&](size_t p, size_t lane) { return metric_[p][lane]; });
    }
    const double human = scale_of(group.human, group.size), metric = scale_of(group.metric, group.size);
    return pearson(
        group.size, [&](size_t p) { return weights.of(group.begin + p, block); },
        [&](size_t p, size_t) { return group.human[p] * human; },
        [&](size_t p, size_t) { return group.metric[p] * metric; });
  }

 private:
  std::vector<Counts> weights_;
  Values human_, metric_;
};

}  // namespace

void correlate(const Sample& sample, bool ranks, const Weights& weights, double* out, size_t threads,
               const Poll& poll) {
  const auto make_worker = [&] {
    return [&, correlator = Correlator()](size_t task) mutable {
      const size_t index = task / weights.blocks(), block = task % weights.blocks();
      const Lanes values =
          vectorised([&] { return correlator.correlate(Group(sample, index), ranks, weights, block); });
      std::copy_n(values.begin(), weights.lanes(block), out + index * weights.draws + block * kLanes);
    };
  };
  parallel_for(sample.groups * weights.blocks(), threads, make_worker, poll);
}

}  // namespace textgauge
