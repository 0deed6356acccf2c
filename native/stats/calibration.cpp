// Raising the tie threshold past a pair's metric difference gains the pair if people tied it, and loses it
// if it was concordant. Instead of sorting all pairs, we sum gains and losses in a histogram of differences,
// and look closer only at the bins in which the running total could reach the best one known.
#include <limits>

#include "stats/kernels.hpp"

namespace textgauge {
namespace {

constexpr size_t kBins = 2048;
// Neighbouring bins share a pass. Each level of the search still narrows the range 32 times.
constexpr size_t kBinsPerPass = kBins / 32;
constexpr size_t kPairsPerPoll = 1 << 20;

struct Bin {
  int64_t gain = 0, loss = 0;
  double least = std::numeric_limits<double>::infinity(), most = -1;
};

class Calibration {
 public:
  Calibration(const Sample& sample, const int64_t* worth, const Poll& poll)
      : sample_(sample), worth_(worth), poll_(poll) {
    const auto size = static_cast<size_t>(sample.starts[sample.groups]);
    points_.reserve(size);
    for (size_t rank = 0; rank < size; ++rank) {
      points_.push_back({sample.human[sample.by_metric[rank]], sample.metric[sample.by_metric[rank]]});
    }
  }

  double threshold() {
    double widest = 0;
    for (size_t g = 0; g < sample_.groups; ++g) {
      const int64_t begin = sample_.starts[g], end = sample_.starts[g + 1];
      if (begin < end) widest = std::max(widest, points_[end - 1].metric - points_[begin].metric);
    }
    // Totals are relative to the threshold 0, at which equal scores are already tied.
    if (widest > 0) search(std::numeric_limits<double>::denorm_min(), widest, 0);
    return best_threshold_;
  }

 private:
  struct Point {
    double human, metric;
  };

  std::vector<Bin> histogram(double least, double most) {
    std::vector<Bin> bins(kBins);
    const double width = most > least ? most - least : 1;
    size_t unpolled = 0;
    for (size_t g = 0; g < sample_.groups; ++g) {
      const Point *const first = points_.data() + sample_.starts[g], *const last =
                                                                         first + Group(sample_, g).size;
      const int64_t worth = worth_[g];
      for (const Point *low = first, *near = first; low < last; ++low) {
        const Point lower = *low;
        while (near < last && near->metric - lower.metric < least) ++near;
        const Point* high = near;
        for (; high < last && high->metric - lower.metric <= most; ++high) {
          const double difference = high->metric - lower.metric;
          Bin& bin = bins[static_cast<int>((difference - least) / width * (kBins - 1))];
          bin.gain += worth * (high->human == lower.human);
          bin.loss += worth * (high->human > lower.human);
          bin.least = std::min(bin.least, difference);
          bin.most = std::max(bin.most, difference);
        }
        if ((unpolled += static_cast<size_t>(high - near) + 1) > kPairsPerPoll) poll_(), unpolled = 0;
      }
    }
    poll_();
    return bins;
  }

  bool beats_best(int64_t total, double threshold) const {
    return total > best_total_ || (total == best_total_ && threshold < best_threshold_);
  }

  // Tries the thresholds from `least` to `most`, given the total of all smaller differences.
  void search(double least, double most, int64_t total) {
    const std::vector<Bin> bins = histogram(least, most);
    std::vector<int64_t> before(kBins);
    for (size_t b = 0; b < kBins; ++b) {
      before[b] = total;
      total += bins[b].gain - bins[b].loss;
      if (bins[b].gain > 0 && beats_best(total, bins[b].most)) {
        best_total_ = total;
        best_threshold_ = bins[b].most;
      }
    }
    const auto promising = [&](size_t b) {
      const Bin& bin = bins[b];
      return bin.gain > 0 && bin.least < bin.most && beats_best(before[b] + bin.gain, bin.least);
    };
    for (size_t b = 0; b < kBins; ++b) {
      if (!promising(b)) continue;
      size_t last = std::min(kBins, b + kBinsPerPass) - 1;
      while (!promising(last)) --last;
      search(bins[b].least, bins[last].most, before[b]);
      b = last;
    }
  }

  const Sample& sample_;
  const int64_t* worth_;
  const Poll& poll_;
  std::vector<Point> points_;  // Each group in metric order.
  int64_t best_total_ = 0;
  double best_threshold_ = 0;
};

}  // namespace

double calibrate_ties(const Sample& sample, const int64_t* worth, const Poll& poll) {
  return Calibration(sample, worth, poll).threshold();
}

}  // namespace textgauge
