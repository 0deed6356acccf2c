#include "text/unicode.hpp"

#include <algorithm>
#include <iterator>

namespace textgauge {
namespace {

constexpr uint32_t kRuns[] = {
#include "text/unicode_ranges.inc"
};

std::array<uint8_t, 0x10000> expand_basic_plane() {
  std::array<uint8_t, 0x10000> table{};
  for (const uint32_t* run = kRuns; (*run >> 8) < table.size(); ++run) {
    const size_t end = std::min<size_t>(run[1] >> 8, table.size());
    std::fill(table.begin() + (*run >> 8), table.begin() + end, static_cast<uint8_t>(*run));
  }
  return table;
}

}  // namespace

const std::array<uint8_t, 0x10000> kBasicPlane = expand_basic_plane();

uint8_t astral_properties(char32_t c) {
  return static_cast<uint8_t>(std::upper_bound(std::begin(kRuns), std::end(kRuns), (c << 8) | 0xff)[-1]);
}

}  // namespace textgauge
