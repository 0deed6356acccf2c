#include "lines/line_pool.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

namespace textgauge {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr size_t kMostCandidates = 256;  // for one segment, since they are searched one by one
constexpr size_t kBlock = 16;            // columns that are summed together
constexpr size_t kRowsAhead = 16, kLinesAhead = 6;
constexpr size_t kLargestCount = std::numeric_limits<uint16_t>::max();
constexpr uint32_t kNoLength = std::numeric_limits<uint32_t>::max();

// What Python's str.rstrip removes, within ASCII.
bool is_space(char byte) { return (byte >= '\t' && byte <= '\r') || (byte >= '\x1c' && byte <= ' '); }

bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

// Whether the ordinary reader gives this very text for a line of these bytes. At the start of a file it
// also looks for markup, byte-order marks and lone carriage returns.
bool reads_as_itself(size_t segment, std::string_view text) {
  if (text.find('\n') != text.npos || (!text.empty() && is_space(text.back()))) return false;
  return segment > 0 || (!starts_with(text, kByteOrderMark) && text.find_first_of("<\r") == text.npos);
}

void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

// Sums `Columns` neighbouring columns, of which the first `wanted` are written.
template <size_t Columns, class Sum, class Cell>
void sum_columns(const Cell* rows, size_t stride, const std::vector<LinePool::Id>& ids, double* total,
                 size_t wanted) {
  Sum sums[Columns] = {};
  for (size_t i = 0; i < ids.size(); ++i) {
    if (i + kRowsAhead < ids.size()) prefetch(rows + ids[i + kRowsAhead] * stride);
    const Cell* row = rows + ids[i] * stride;
    for (size_t k = 0; k < Columns; ++k) sums[k] += row[k];
  }
  std::copy_n(sums, std::min(Columns, wanted), total);
}

}  // namespace

LinePool::LinePool(size_t segments, size_t width, size_t budget)
    : width_(width),
      stride_((width + kBlock - 1) / kBlock * kBlock),
      room_(budget),
      only_counts_(stride_ / kBlock, segments <= kLargestCount),  // or 32 bits may not hold a sum
      candidates_(segments) {}

void LinePool::add(size_t segment, std::string_view text, const double* row) {
  std::vector<Line>& known_lines = candidates_[segment];
  const size_t cost =
      text.size() + 1 + stride_ * (sizeof(double) + sizeof(uint16_t)) + sizeof(Line) + sizeof(Word);
  if (cost > room_ || known_lines.size() == kMostCandidates) return;
  if (!reads_as_itself(segment, text) || find(segment, text)) return;
  room_ -= cost;
  size_t longest = 0;
  for (const Line& line : known_lines) longest = std::max<size_t>(longest, line.length);
  longest_lines_ += std::max(longest, text.size()) - longest;
  known_lines.push_back({static_cast<uint32_t>(text_.size()), static_cast<uint32_t>(text.size()),
                         static_cast<Id>(owners_.size())});
  text_.append(text).push_back('\n');
  const size_t start = rows_.size();
  rows_.resize(start + stride_);
  counts_.resize(start + stride_);
  for (size_t k = 0; k < width_; ++k) {
    rows_[start + k] = row[k];
    if (row[k] >= 0 && row[k] <= kLargestCount) counts_[start + k] = static_cast<uint16_t>(row[k]);
    if (counts_[start + k] != row[k]) only_counts_[k / kBlock] = false;
  }
  owners_.push_back(0);
}

void LinePool::add_system(const std::vector<std::string_view>& texts) {
  if (systems_.size() == kWordBits) return;
  std::vector<Line> lines(segments(), {0, kNoLength, 0});
  for (size_t segment = 0; segment < segments(); ++segment) {
    if (const Line* line = find(segment, texts[segment])) {
      lines[segment] = *line;
      owners_[line->id] |= Word{1} << systems_.size();
    }
  }
  systems_.push_back(std::move(lines));
}

const LinePool::Line* LinePool::find(size_t segment, std::string_view text) const {
  for (const Line& line : candidates_[segment]) {
    if (std::string_view(text_.data() + line.offset, line.length) == text) return &line;
  }
  return nullptr;
}

const double* LinePool::row_of(size_t segment, std::string_view text) const {
  const Line* line = find(segment, text);
  return line ? rows_.data() + line->id * stride_ : nullptr;
}

bool LinePool::match(std::string_view content, std::vector<Id>& ids) const {
  if (starts_with(content, kByteOrderMark)) content.remove_prefix(kByteOrderMark.size());
  const char* at = content.data();
  const char* const end = at + content.size();
  const auto ends_there = [&](const Line& line) {
    return line.length < static_cast<size_t>(end - at) && at[line.length] == '\n';
  };
  const auto is_next = [&](const Line& line) {
    return ends_there(line) && std::memcmp(at, text_.data() + line.offset, line.length) == 0;
  };

  // A hybrid has two parents. For each, the systems that it may still be, and the lines of one of them.
  Word suspects[2] = {0, 0};
  const Line* parents[2] = {nullptr, nullptr};
  ids.resize(segments());
  for (size_t segment = 0; segment < segments(); ++segment) {
    if (at == end) return false;
    if (parents[0]) {
      for (const Line* parent : parents) {
        const Line& later = parent[std::min(segment + kLinesAhead, segments() - 1)];
        prefetch(text_.data() + later.offset);
        prefetch(text_.data() + std::min<size_t>(later.offset + 64, text_.size()));
      }
      // An index, not a branch: which parent comes next is a coin toss.
      const size_t likelier = !ends_there(parents[0][segment]);
      const Line* line = &parents[likelier][segment];
      if (is_next(*line) || is_next(*(line = &parents[1 - likelier][segment]))) {
        ids[segment] = line->id;
        at += line->length + 1;
        continue;
      }
    }
    const auto* newline = static_cast<const char*>(std::memchr(at, '\n', end - at));
    std::string_view text(at, (newline ? newline : end) - at);
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    const Line* line = find(segment, text);
    if (!line) return false;
    ids[segment] = line->id;
    at = newline ? newline + 1 : end;

    if (const Word owners = owners_[line->id]) {
      if (suspects[0] & owners) {
        suspects[0] &= owners;
      } else if (suspects[1] & owners) {
        suspects[1] &= owners;
      } else {
        suspects[0] = suspects[1] ? suspects[1] : owners;
        suspects[1] = owners;
      }
      for (size_t k = 0; k < 2; ++k) parents[k] = systems_[lowest_bit(suspects[k])].data();
    }
  }
  return at == end;
}

void LinePool::sum(const std::vector<Id>& ids, double* total) const {
  // Fetching rows takes most of the time, and counts are a quarter of the size. Their sums are as exact.
  for (size_t first = 0; first < width_; first += kBlock) {
    if (only_counts_[first / kBlock]) {
      sum_columns<kBlock, uint32_t>(counts_.data() + first, stride_, ids, total + first, width_ - first);
    } else {
      sum_columns<kBlock, double>(rows_.data() + first, stride_, ids, total + first, width_ - first);
    }
  }
}

}  // namespace textgauge
