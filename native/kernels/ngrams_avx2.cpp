#include "kernels/ngrams_avx2.hpp"

#if defined(__x86_64__) && defined(__GNUC__) && !defined(TEXTGAUGE_PORTABLE)
#include <immintrin.h>

#include <array>

namespace textgauge {
namespace {

constexpr size_t kOrders = 6, kLanes = 4;
// The lanes are windows on the reference that overlap by an n-gram less one, so that no shift has to
// carry from one lane to the next.
constexpr size_t kStep = kWordBits - (kOrders - 1);
constexpr size_t kLongest = kWordBits + (kLanes - 1) * kStep;

// For each set of empty lanes, a mask of the first lane that is not empty.
alignas(32) constexpr auto kFirstLane = [] {
  std::array<Word, 16 * kLanes> masks{};
  for (size_t empty = 0; empty < 15; ++empty) {
    size_t lane = 0;
    while (empty >> lane & 1) ++lane;
    masks[empty * kLanes + lane] = kAllBits;
  }
  return masks;
}();

// The method of NgramMatcher::match_by_masks, with all orders in registers and one pass over the output.
__attribute__((target("avx2,popcnt"))) void claim(Sequence output, const Word* positions, size_t orders,
                                                  uint32_t* matches) {
  const __m256i zero = _mm256_setzero_si256();
  const auto later = static_cast<long long>(~low_bits(kOrders - 1));
  const __m256i in_lane = _mm256_set_epi64x(later, later, later, -1);  // Each position counts in one lane.
  __m256i masks[kOrders], free[kOrders];
  for (size_t n = 0; n < kOrders; ++n) masks[n] = zero, free[n] = in_lane;
  for (Symbol symbol : output) {
    const __m256i same = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(positions + symbol * kLanes));
    for (size_t n = kOrders; n-- > 0;) {
      masks[n] = n == 0 ? same : _mm256_and_si256(same, _mm256_add_epi64(masks[n - 1], masks[n - 1]));
      const __m256i open = _mm256_and_si256(masks[n], free[n]);
      const unsigned empty = _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(open, zero)));
      const __m256i lowest = _mm256_and_si256(open, _mm256_sub_epi64(zero, open));
      const __m256i lane = _mm256_load_si256(reinterpret_cast<const __m256i*>(kFirstLane.data()) + empty);
      free[n] = _mm256_xor_si256(free[n], _mm256_and_si256(lowest, lane));
    }
  }
  Word claimed[kOrders][kLanes];
  for (size_t n = 0; n < kOrders; ++n) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(claimed[n]), _mm256_xor_si256(free[n], in_lane));
  }
  for (size_t n = 0; n < orders; ++n) {
    matches[n] = 0;
    for (Word word : claimed[n]) matches[n] += __builtin_popcountll(word);
  }
}

}  // namespace

bool match_with_avx2(const Pair& pair, size_t orders, uint32_t* matches, Buffer<Word>& scratch) {
  const Sequence reference = pair.reference;
  const bool suits =
      reference.size > kWordBits && reference.size <= kLongest && orders > 2 && orders <= kOrders;
  if (!suits || !__builtin_cpu_supports("avx2")) return false;
  Word* const positions = scratch.filled(pair.alphabet * kLanes, 0);
  for (size_t lane = 0; lane < kLanes; ++lane) {
    Word bit = 1;
    for (size_t j = lane * kStep; j < std::min(reference.size, lane * kStep + kWordBits); ++j, bit <<= 1) {
      positions[reference[j] * kLanes + lane] |= bit;
    }
  }
  claim(pair.output, positions, orders, matches);
  return true;
}

}  // namespace textgauge
#else
bool textgauge::match_with_avx2(const Pair&, size_t, uint32_t*, Buffer<Word>&) { return false; }
#endif
