#include "stats/kernels.hpp"
#include "stats/layout.hpp"

namespace textgauge {
namespace {

void add(Counts& __restrict sum, const Counts& __restrict part) {
  each_lane([&](size_t lane) { sum[lane] += part[lane]; });
}
void add(uint32_t& sum, uint32_t part) { sum += part; }

void add_products(Lanes& sum, const Counts& left, const Counts& right) {
  each_lane([&](size_t lane) { sum[lane] += static_cast<double>(left[lane]) * right[lane]; });
}

// Fenwick 1994.
template <class T>
class Tree {
 public:
  void clear(size_t size) { nodes_.assign(size, T{}); }
  void insert(size_t level, const T& weight) {
    for (; level < nodes_.size(); level |= level + 1) add(nodes_[level], weight);
  }
  T below(size_t level) const {
    T sum{};
    for (; level > 0; level &= level - 1) add(sum, nodes_[level - 1]);
    return sum;
  }

 private:
  std::vector<T> nodes_;
};

class PairCounter {
 public:
  // The planes of count_pairs, for one group and one block of draws.
  std::array<Lanes, kCountPlanes> count(const Group& group, PairRule rule, const Weights& weights,
                                        size_t block) {
    if (laid_out_ != group.human || layout_.points.size() != group.size) layout_.find(group, rule);
    laid_out_ = group.human;
    const auto& points = layout_.points;
    weights.load(group, block, weights_);

    // Each point meets those that the metric puts clearly below it.
    Counts inserted{}, size{}, metrics{}, before_score{};
    Lanes lower{}, not_higher{}, apart{}, all{};
    tree_.clear(layout_.levels.size());
    for (size_t rank = 0, next = 0; rank < group.size; ++rank) {
      if (rank % 65536 == 0) checkpoint(group.size);
      const Layout::Point& point = points[rank];
      for (; next < point.tied.low; ++next) {
        const Counts& weight = weights_[group.by_metric(next)];
        tree_.insert(points[next].level, weight);
        add(inserted, weight);
      }
      const Counts& weight = weights_[group.by_metric(rank)];
      Counts below = tree_.below(point.nearby.low);
      add_products(lower, weight, below);
      if (point.nearby.high > point.nearby.low) below = tree_.below(point.nearby.high);
      add_products(not_higher, weight, below);
      add_products(apart, weight, inserted);
      add_products(all, weight, size);
      add(size, weight);
      if (!point.ends_score) continue;
      each_lane([&](size_t lane) { metrics[lane] += size[lane] > before_score[lane]; });
      before_score = size;
    }

    // Pairs that the metric ties are what remains of those that people order, and of all.
    Counts below{}, humans{};
    Lanes ordered{};
    for (size_t level = 0, next = 0; level < layout_.levels.size(); ++level) {
      const size_t clearly_below = layout_.points_below(layout_.levels[level].nearby.low);
      for (; next < clearly_below; ++next) add(below, weights_[group.by_human(next)]);
      Counts weight{};
      for (size_t rank = layout_.points_below(level); rank < layout_.points_below(level + 1); ++rank) {
        add(weight, weights_[group.by_human(rank)]);
      }
      add_products(ordered, weight, below);
      each_lane([&](size_t lane) { humans[lane] += weight[lane] > 0; });
    }

    const double ties_count = rule.gap == 0;
    std::array<Lanes, kCountPlanes> planes;
    each_lane([&](size_t lane) {
      planes[kConcordant][lane] = lower[lane];
      planes[kDiscordant][lane] = apart[lane] - not_higher[lane];
      planes[kMetricTie][lane] = ordered[lane] - lower[lane] - planes[kDiscordant][lane];
      planes[kHumanTie][lane] = ties_count * (not_higher[lane] - lower[lane]);
      planes[kBothTie][lane] = ties_count * (all[lane] - ordered[lane] - planes[kHumanTie][lane]);
      planes[kPairKinds][lane] = size[lane];
      planes[kPairKinds + 1][lane] = std::min(humans[lane], metrics[lane]);
    });
    return planes;
  }

 private:
  const double* laid_out_ = nullptr;
  Layout layout_;
  std::vector<Counts> weights_;
  Tree<Counts> tree_;
};

}  // namespace

void count_pairs(const Sample& sample, PairRule rule, const Weights& weights, double* out, size_t threads,
                 const Poll& poll) {
  const auto make_worker = [&] {
    return [&, counter = PairCounter()](size_t task) mutable {
      const size_t index = task / weights.blocks(), block = task % weights.blocks();
      const auto planes =
          vectorised([&] { return counter.count(Group(sample, index), rule, weights, block); });
      for (size_t plane = 0; plane < kCountPlanes; ++plane) {
        std::copy_n(planes[plane].begin(), weights.lanes(block),
                    out + (plane * sample.groups + index) * weights.draws + block * kLanes);
      }
    };
  };
  parallel_for(sample.groups * weights.blocks(), threads, make_worker, poll);
}

void count_partners(const Sample& sample, PairRule rule, double* out, const Poll& poll) {
  const auto points = static_cast<size_t>(sample.starts[sample.groups]);
  std::fill_n(out, kPairKinds * points, 0.0);
  Layout layout;
  Tree<uint32_t> tree;
  for (size_t index = 0; index < sample.groups; ++index) {
    const Group group(sample, index);
    layout.find(group, rule);
    for (const bool downwards : {false, true}) {
      const auto rank = [&](size_t step) { return downwards ? group.size - 1 - step : step; };
      tree.clear(layout.levels.size());
      for (size_t step = 0, inserted = 0; step < group.size; ++step) {
        if (step % 65536 == 0) checkpoint(group.size);
        const Layout::Point& point = layout.points[rank(step)];
        const size_t apart = downwards ? group.size - point.tied.high : point.tied.low;
        for (; inserted < apart; ++inserted) tree.insert(layout.points[rank(inserted)].level, 1);
        const uint32_t lower = tree.below(point.nearby.low);
        const uint32_t not_higher =
            point.nearby.high > point.nearby.low ? tree.below(point.nearby.high) : lower;
        const auto partners = [&](PairKind kind) -> double& {
          return out[kind * points + group.begin + group.by_metric(rank(step))];
        };
        partners(downwards ? kDiscordant : kConcordant) += lower;
        partners(downwards ? kConcordant : kDiscordant) += static_cast<double>(apart - not_higher);
        if (rule.gap == 0) partners(kHumanTie) += not_higher - lower;
      }
    }
    for (size_t p = 0; p < group.size; ++p) {
      const auto partners = [&](PairKind kind) -> double& { return out[kind * points + group.begin + p]; };
      const size_t nearby = layout.points_in(layout.levels[layout.level_of[p]].nearby);
      partners(kMetricTie) =
          static_cast<double>(group.size - nearby) - partners(kConcordant) - partners(kDiscordant);
      if (rule.gap == 0) partners(kBothTie) = static_cast<double>(nearby - 1) - partners(kHumanTie);
    }
    if (index % 64 == 0) poll();
  }
}

}  // namespace textgauge
