#pragma once

#include <cstdint>

namespace textgauge {

// The number at `position`, from 0, of SplitMix64 (Steele et al. 2014) with the seed `key`.
// The sequence can start anywhere, so no random bits need be stored.
inline uint64_t split_mix(uint64_t key, uint64_t position) {
  uint64_t z = key + (position + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

}  // namespace textgauge
