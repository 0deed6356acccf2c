// What the counting of pairs needs to know of a group's scores, whatever the weights.
#pragma once

#include "stats/kernels.hpp"

namespace textgauge {

struct Range {
  uint32_t low, high;
};

// A group's points in the metric's order. Levels are the distinct human scores, ascending. People mostly give
// few, so a tree over them stays in the cache.
class Layout {
 public:
  struct Level {
    double score;
    uint32_t points_below;
    Range nearby;  // the levels too near to be ordered against this one, and itself
  };
  struct Point {
    uint32_t level;
    Range nearby;  // its level's, or empty if no other point is there
    Range tied;    // the ranks that the metric ties with it
    bool ends_score;
  };

  void find(const Group& group, PairRule rule) {
    find_levels(group, rule.gap);
    points.resize(group.size);
    scores_.resize(group.size);
    for (size_t rank = 0; rank < group.size; ++rank) scores_[rank] = group.metric[group.by_metric(rank)];
    for (size_t rank = 0; rank < group.size; ++rank) points[rank].level = level_of[group.by_metric(rank)];
    for (Point& point : points) {
      point.nearby = levels[point.level].nearby;
      if (points_in(point.nearby) == 1) point.nearby.high = point.nearby.low;
    }
    for (uint32_t rank = 0, low = 0, high = 0; rank < group.size; ++rank) {
      while (scores_[rank] - scores_[low] > rule.tie) ++low;
      while (high < group.size && scores_[high] - scores_[rank] <= rule.tie) ++high;
      points[rank].tied = {low, high};
      points[rank].ends_score = rank + 1 == group.size || scores_[rank + 1] != scores_[rank];
    }
  }

  size_t points_below(size_t level) const {
    return level < levels.size() ? levels[level].points_below : points.size();
  }
  size_t points_in(Range range) const { return points_below(range.high) - points_below(range.low); }

  std::vector<Level> levels;
  std::vector<Point> points;
  std::vector<uint32_t> level_of;  // by a point's number in the group

 private:
  void find_levels(const Group& group, double gap) {
    level_of.resize(group.size);
    levels.clear();
    levels.reserve(group.size);
    for (uint32_t rank = 0; rank < group.size; ++rank) {
      const size_t p = group.by_human(rank);
      if (levels.empty() || levels.back().score != group.human[p])
        levels.push_back({group.human[p], rank, {}});
      level_of[p] = static_cast<uint32_t>(levels.size() - 1);
    }
    for (uint32_t at = 0, low = 0, high = 0; at < levels.size(); ++at) {
      while (low < at && levels[at].score - levels[low].score >= gap) ++low;
      while (high <= at || (high < levels.size() && levels[high].score - levels[at].score < gap)) ++high;
      levels[at].nearby = {low, high};
    }
  }

  std::vector<double> scores_;
};

}  // namespace textgauge
