// The module textgauge._native_lines. _native_lines.pyi describes it.
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <optional>
#include <tuple>

#include "lines/line_pool.hpp"
#include "python/bindings.hpp"

namespace textgauge {
namespace {

using namespace nb::literals;
using Rows = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Bytes = std::vector<nb::bytes>;

std::vector<std::string_view> views(const Bytes& all) {
  std::vector<std::string_view> texts;
  texts.reserve(all.size());
  for (const nb::bytes& text : all) texts.emplace_back(text.c_str(), text.size());
  return texts;
}

void require(bool condition, const char* message) {
  if (!condition) throw nb::value_error(message);
}

void add(LinePool& pool, Vector<int64_t> segments, const Bytes& texts, Rows rows) {
  require(texts.size() == segments.size() && rows.shape(0) == texts.size(), "the arguments differ in length");
  require(rows.shape(1) == pool.width(), "the rows have another width");
  const auto lines = views(texts);
  for (size_t i = 0; i < lines.size(); ++i) {
    require(static_cast<uint64_t>(segments(i)) < pool.segments(), "there is no such segment");
    pool.add(static_cast<size_t>(segments(i)), lines[i], rows.data() + i * pool.width());
  }
}

void add_system(LinePool& pool, const Bytes& texts) {
  require(texts.size() == pool.segments(), "there must be a text for text segment");
  pool.add_system(views(texts));
}

// Results by row, which are all zeros until they are set, and which of them were.
class LookupResults {
 public:
  LookupResults(size_t count, size_t width) : count_(count), width_(width) {
    std::tie(rows_, cells_) = new_array<double>({count, width});
    std::tie(found_, flags_) = new_array<bool>({count});
    std::fill_n(cells_, count * width, 0.0);
    std::fill_n(flags_, count, false);
  }

  void set(size_t index, const double* row) {
    for (size_t k = 0; k < width_; ++k) cells_[k * count_ + index] = row[k];
    flags_[index] = true;
  }

  nb::tuple arrays() const { return nb::make_tuple(rows_, found_); }

 private:
  size_t count_, width_;
  nb::object rows_, found_;
  double* cells_;
  bool* flags_;
};

nb::tuple look_up(const LinePool& pool, const Bytes& texts) {
  require(texts.size() == pool.segments(), "there must be a text for text segment");
  LookupResults results(texts.size(), pool.width());
  const auto lines = views(texts);
  for (size_t segment = 0; segment < lines.size(); ++segment) {
    if (const double* row = pool.row_of(segment, lines[segment])) results.set(segment, row);
  }
  return results.arrays();
}

// Nothing if the file cannot be read or is too long. The ordinary reader then says why.
std::optional<std::string_view> read_file(const char* path, size_t longest, std::vector<char>& buffer) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path, "rb"), close);
  if (!file) return std::nullopt;
  std::setvbuf(file.get(), nullptr, _IONBF, 0);
  buffer.resize(longest + 1);
  const size_t size = std::fread(buffer.data(), 1, buffer.size(), file.get());
  if (size > longest || std::ferror(file.get())) return std::nullopt;
  return std::string_view(buffer.data(), size);
}

template <bool ArePaths>
nb::tuple sum_all(const LinePool& pool, const Bytes& items, size_t threads) {
  LookupResults results(items.size(), pool.width());
  const auto given = views(items);
  const auto make_worker = [&] {
    return [&, buffer = std::vector<char>(), ids = std::vector<LinePool::Id>(),
            total = std::vector<double>(pool.width())](size_t index) mutable {
      std::optional<std::string_view> content = given[index];
      if (ArePaths) content = read_file(content->data(), pool.longest_file(), buffer);
      checkpoint(pool.segments());
      if (!content || !pool.match(*content, ids)) return;
      pool.sum(ids, total.data());
      results.set(index, total.data());
    };
  };
  without_gil([&](const Poll& poll) { parallel_for(given.size(), threads, make_worker, poll); });
  return results.arrays();
}

}  // namespace
}  // namespace textgauge

NB_MODULE(_native_lines, module) {
  using namespace textgauge;
  nb::set_leak_warnings(false);

  nb::class_<LinePool>(module, "LinePool")
      .def(nb::init<size_t, size_t, uint32_t>(), "segments"_a, "width"_a, "budget"_a)
      .def("add", &add, "segments"_a, "texts"_a, "rows"_a)
      .def("add_system", &add_system, "texts"_a)
      .def("look_up", &look_up, "texts"_a)
      .def("sum_files", &sum_all<true>, "paths"_a, "threads"_a)
      .def("sum_contents", &sum_all<false>, "contents"_a, "threads"_a);
}
