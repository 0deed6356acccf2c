// The bindings of _native_stats. Everything that a kernel uses as an index is checked here.
#include <cmath>
#include <stdexcept>

#include "python/bindings.hpp"
#include "stats/kernels.hpp"

namespace textgauge {
namespace {

using namespace nb::literals;

template <class T>
using Matrix = nb::ndarray<const T, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

void require(bool holds, const char* problem) {
  if (!holds) throw std::invalid_argument(problem);
}

size_t count_groups(const Vector<int64_t>& starts, size_t points) {
  const int64_t *first = starts.data(), *last = first + starts.size();
  require(
      first < last && *first == 0 && static_cast<size_t>(last[-1]) == points && std::is_sorted(first, last),
      "starts must rise from 0 to the number of points");
  return starts.size() - 1;
}

// Kernels write row-major arrays, which are the transposes of new_array's.
template <class Fill>
nb::object filled(std::initializer_list<size_t> reversed_shape, Fill fill) {
  const auto array = new_array<double>(reversed_shape);
  without_gil([&](const Poll& poll) { fill(array.second, poll); });
  return array.first.attr("T");
}

Weights weights_of(const Matrix<uint8_t>& table, const Vector<int64_t>& unit, size_t points) {
  const auto in_table = [&](int64_t row) { return static_cast<size_t>(row) < table.shape(0); };
  require(unit.size() == points && std::all_of(unit.data(), unit.data() + unit.size(), in_table),
          "each point needs a row of weights");
  return {table.data(), unit.data(), table.shape(1)};
}

// Unlike the statistics of Points, this needs no sorting.
nb::object pearson(Vector<double> human, Vector<double> metric, Vector<int64_t> starts, Matrix<uint8_t> table,
                   Vector<int64_t> unit, size_t threads) {
  require(metric.size() == human.size(), "lengths differ");
  const size_t groups = count_groups(starts, human.size());
  const Sample sample{human.data(), metric.data(), nullptr, nullptr, starts.data(), groups};
  const Weights weights = weights_of(table, unit, human.size());
  return filled({weights.draws, groups}, [&](double* out, const Poll& poll) {
    correlate(sample, false, weights, out, threads, poll);
  });
}

class Points {
 public:
  Points(Vector<double> human, Vector<double> metric, Vector<int64_t> by_human, Vector<int64_t> by_metric,
         Vector<int64_t> starts)
      : human_(human), metric_(metric), by_human_(by_human), by_metric_(by_metric), starts_(starts) {
    const size_t size = human.size();
    require(metric.size() == size && by_human.size() == size && by_metric.size() == size, "lengths differ");
    require(size < size_t{1} << 31, "too many points");
    sample_ = {human.data(),     metric.data(), by_human.data(),
               by_metric.data(), starts.data(), count_groups(starts, size)};
    check_order(human.data(), by_human.data());
    check_order(metric.data(), by_metric.data());
  }

  nb::object count_pairs(double gap, double tie, Matrix<uint8_t> table, Vector<int64_t> unit,
                         size_t threads) const {
    const PairRule rule = rule_of(gap, tie);
    const Weights weights = weights_of(table, unit, human_.size());
    return filled({weights.draws, sample_.groups, kCountPlanes}, [&](double* out, const Poll& poll) {
      textgauge::count_pairs(sample_, rule, weights, out, threads, poll);
    });
  }

  nb::object count_partners(double gap, double tie) const {
    const PairRule rule = rule_of(gap, tie);
    return filled({human_.size(), kPairKinds}, [&](double* out, const Poll& poll) {
      textgauge::count_partners(sample_, rule, out, poll);
    });
  }

  nb::object spearman(Matrix<uint8_t> table, Vector<int64_t> unit, size_t threads) const {
    const Weights weights = weights_of(table, unit, human_.size());
    return filled({weights.draws, sample_.groups}, [&](double* out, const Poll& poll) {
      textgauge::correlate(sample_, true, weights, out, threads, poll);
    });
  }

  double calibrate_ties(Vector<int64_t> worth) const {
    require(worth.size() == sample_.groups, "each group needs a worth");
    double threshold = 0;
    without_gil(
        [&](const Poll& poll) { threshold = textgauge::calibrate_ties(sample_, worth.data(), poll); });
    return threshold;
  }

 private:
  void check_order(const double* scores, const int64_t* order) const {
    std::vector<uint8_t> seen(human_.size());
    for (size_t g = 0; g < sample_.groups; ++g) {
      const int64_t begin = sample_.starts[g], end = sample_.starts[g + 1];
      for (int64_t rank = begin; rank < end; ++rank) {
        const int64_t point = order[rank];
        require(begin <= point && point < end && !seen[point]++, "an order must list each group's points");
        require(std::abs(scores[point]) < 1e300, "scores and their differences must be finite");
        require(rank == begin || scores[order[rank - 1]] <= scores[point], "an order must ascend");
      }
    }
  }

  static PairRule rule_of(double gap, double tie) {
    require(gap >= 0 && tie >= 0, "thresholds must not be negative");
    return {gap, tie};
  }

  Vector<double> human_, metric_;
  Vector<int64_t> by_human_, by_metric_, starts_;
  Sample sample_;
};

nb::object choose(uint64_t key, size_t rows, Vector<int64_t> draws) {
  const auto [array, out] = new_array<uint8_t>({draws.size(), rows});
  choose_subsets(key, rows, draws.data(), draws.size(), out);
  return array.attr("T");
}

nb::object sum_chosen(Matrix<double> cells, Vector<int64_t> starts, uint64_t key, uint32_t first,
                      uint32_t count, size_t threads) {
  const Rows rows{cells.data(), cells.shape(1), starts.data(), count_groups(starts, cells.shape(0))};
  require(rows.width <= kWidest, "rows hold at most four numbers");
  return filled({count, rows.groups, rows.width}, [&](double* out, const Poll& poll) {
    sum_subsets(rows, key, first, count, out, threads, poll);
  });
}

nb::object count_drawn(uint64_t key, uint32_t units, uint32_t first, uint32_t count) {
  const auto array = new_array<float>({units, count});
  without_gil([&](const Poll& poll) { count_draws(key, units, first, count, array.second, poll); });
  return array.first.attr("T");
}

}  // namespace

NB_MODULE(_native_stats, module) {
  nb::class_<Points>(module, "Points")
      .def(nb::init<Vector<double>, Vector<double>, Vector<int64_t>, Vector<int64_t>, Vector<int64_t>>(),
           "human"_a, "metric"_a, "by_human"_a, "by_metric"_a, "starts"_a)
      .def("count_pairs", &Points::count_pairs, "gap"_a, "tie"_a, "weights"_a, "unit"_a, "threads"_a)
      .def("count_partners", &Points::count_partners, "gap"_a, "tie"_a)
      .def("spearman", &Points::spearman, "weights"_a, "unit"_a, "threads"_a)
      .def("calibrate_ties", &Points::calibrate_ties, "worth"_a);

  module.def("pearson", &pearson, "human"_a, "metric"_a, "starts"_a, "weights"_a, "unit"_a, "threads"_a);
  module.def("choose_subsets", &choose, "key"_a, "rows"_a, "draws"_a);
  module.def("count_draws", &count_drawn, "key"_a, "units"_a, "first"_a, "count"_a);
  module.def("sum_subsets", &sum_chosen, "rows"_a, "starts"_a, "key"_a, "first"_a, "count"_a, "threads"_a);
}

}  // namespace textgauge
