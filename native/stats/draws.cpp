#include "stats/kernels.hpp"
#include "stats/split_mix.hpp"

namespace textgauge {

void count_draws(uint64_t key, uint32_t units, uint32_t first, size_t count, float* out, const Poll& poll) {
  // A unit is drawn 256 times with a chance below 1 / 256!, and bytes keep the counts in the cache.
  std::vector<uint8_t> times(units);
  for (size_t resample = 0; resample < count; ++resample) {
    std::fill(times.begin(), times.end(), 0);
    uint8_t* const cells = times.data();
    uint64_t position = static_cast<uint64_t>(first + resample) << 32;
    // Each half of a number gives a unit. Their chances differ by at most 2^-32.
    for (uint32_t pair = 0; pair < units / 2; ++pair) {
      const uint64_t bits = split_mix(key, position++);
      ++cells[(bits & 0xffffffff) * units >> 32];
      ++cells[(bits >> 32) * units >> 32];
    }
    if (units % 2) ++cells[(split_mix(key, position) & 0xffffffff) * units >> 32];
    std::copy(times.begin(), times.end(), out + resample * units);
    poll();
  }
}

}  // namespace textgauge
