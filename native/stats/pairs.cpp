#include <cmath>

#include "stats/kernels.hpp"

namespace textgauge {
namespace {

// A point's rank by metric score, and the ranks [low, high) that tie with it.
struct Place {
  uint32_t rank, low, high;
};

void find_places(const Group& group, double tie, std::vector<Place>& places) {
  places.resize(group.size);
  const auto score = [&](size_t rank) { return group.metric[group.by_metric(rank)]; };
  for (uint32_t rank = 0, low = 0, high = 0; rank < group.size; ++rank) {
    while (score(rank) - score(low) > tie) ++low;
    while (high < group.size && score(high) - score(rank) <= tie) ++high;
    places[group.by_metric(rank)] = {rank, low, high};
  }
}

// Meets the points in human order. Before each, inserts all that people put clearly ahead of it in that
// order.
template <class Insert, class Meet>
void sweep(const Group& group, double gap, bool downwards, Insert insert, Meet meet) {
  const auto point = [&](size_t step) { return group.by_human(downwards ? group.size - 1 - step : step); };
  for (size_t step = 0, inserted = 0; step < group.size; ++step) {
    if (step % 65536 == 0) checkpoint(group.size);
    for (; inserted < step; ++inserted) {
      const double distance = std::abs(group.human[point(step)] - group.human[point(inserted)]);
      if (distance == 0 || distance < gap) break;
      insert(point(inserted));
    }
    meet(point(step));
  }
}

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
  void insert(size_t rank, const T& weight) {
    for (; rank < nodes_.size(); rank |= rank + 1) add(nodes_[rank], weight);
  }
  T below(size_t rank) const {
    T sum{};
    for (; rank > 0; rank &= rank - 1) add(sum, nodes_[rank - 1]);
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
    if (placed_ != group.human || places_.size() != group.size) find_places(group, rule.tie, places_);
    placed_ = group.human;
    weights.load(group, block, weights_);

    Counts inserted{};
    Lanes lower{}, not_higher{}, ordered{};
    tree_.clear(group.size);
    sweep(
        group, rule.gap, false,
        [&](size_t p) {
          tree_.insert(places_[p].rank, weights_[p]);
          add(inserted, weights_[p]);
        },
        [&](size_t p) {
          Counts below = tree_.below(places_[p].low);
          add_products(lower, weights_[p], below);
          if (places_[p].high > places_[p].low + 1) below = tree_.below(places_[p].high);
          add_products(not_higher, weights_[p], below);
          add_products(ordered, weights_[p], inserted);
        });

    // Pairs that people tie are what remains of all pairs, and of all that the metric ties.
    Counts size{}, window{};
    Lanes all{}, tied{};
    for (size_t rank = 0, low = 0; rank < group.size; ++rank) {
      const size_t p = group.by_metric(rank);
      for (; low < places_[p].low; ++low) {
        const Counts& leaving = weights_[group.by_metric(low)];
        each_lane([&](size_t lane) { window[lane] -= leaving[lane]; });
      }
      add_products(tied, weights_[p], window);
      add_products(all, weights_[p], size);
      add(window, weights_[p]);
      add(size, weights_[p]);
    }

    const Counts humans = distinct(group, group.human, group.human_order);
    const Counts metrics = distinct(group, group.metric, group.metric_order);
    const double ties_count = rule.gap == 0;
    std::array<Lanes, kCountPlanes> planes;
    each_lane([&](size_t lane) {
      planes[kConcordant][lane] = lower[lane];
      planes[kDiscordant][lane] = ordered[lane] - not_higher[lane];
      planes[kMetricTie][lane] = not_higher[lane] - lower[lane];
      planes[kBothTie][lane] = ties_count * (tied[lane] - planes[kMetricTie][lane]);
      planes[kHumanTie][lane] = ties_count * (all[lane] - ordered[lane] - planes[kBothTie][lane]);
      planes[kPairKinds][lane] = size[lane];
      planes[kPairKinds + 1][lane] = std::min(humans[lane], metrics[lane]);
    });
    return planes;
  }

 private:
  Counts distinct(const Group& group, const double* scores, const int64_t* order) const {
    const auto point = [&](size_t rank) { return static_cast<size_t>(order[rank]) - group.begin; };
    Counts count{}, seen{};
    for (size_t rank = 0; rank < group.size; ++rank) {
      add(seen, weights_[point(rank)]);
      if (rank + 1 < group.size && scores[point(rank + 1)] == scores[point(rank)]) continue;
      each_lane([&](size_t lane) { count[lane] += seen[lane] > 0; });
      seen = {};
    }
    return count;
  }

  const double* placed_ = nullptr;
  std::vector<Place> places_;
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
  std::vector<Place> places;
  Tree<uint32_t> tree;
  for (size_t index = 0; index < sample.groups; ++index) {
    const Group group(sample, index);
    const auto partners = [&](PairKind kind, size_t p) -> double& {
      return out[kind * points + group.begin + p];
    };
    find_places(group, rule.tie, places);
    for (const bool downwards : {false, true}) {
      uint32_t inserted = 0;
      tree.clear(group.size);
      sweep(
          group, rule.gap, downwards,
          [&](size_t p) {
            tree.insert(places[p].rank, 1);
            ++inserted;
          },
          [&](size_t p) {
            const uint32_t lower = tree.below(places[p].low);
            const bool alone = places[p].high == places[p].low + 1;
            const uint32_t not_higher = alone ? lower : tree.below(places[p].high);
            partners(downwards ? kDiscordant : kConcordant, p) += lower;
            partners(downwards ? kConcordant : kDiscordant, p) += inserted - not_higher;
            partners(kMetricTie, p) += not_higher - lower;
          });
    }
    for (size_t p = 0; p < group.size && rule.gap == 0; ++p) {
      const uint32_t tied = places[p].high - places[p].low - 1;
      partners(kBothTie, p) = tied - partners(kMetricTie, p);
      partners(kHumanTie, p) =
          static_cast<double>(group.size - 1 - tied) - partners(kConcordant, p) - partners(kDiscordant, p);
    }
    if (index % 64 == 0) poll();
  }
}

}  // namespace textgauge
