#include "kernels/ngrams.hpp"

#include "kernels/ngrams_avx2.hpp"

namespace textgauge {
namespace {

// Beyond this many words of reference positions, numbering is faster than masks.
constexpr size_t kMostWords = 5;

}  // namespace

// Each output position has a mask of the reference positions where the same n-gram ends. An order's
// masks follow from the last order's by a shift and an AND. A position matches if it can claim a bit
// that no earlier one has. Cost: orders x output size x kWords.
template <size_t kWords, bool kMark>
void NgramMatcher::match_by_masks(const Pair& pair, size_t orders, uint32_t* matches, uint8_t* marks) {
  const Sequence output = pair.output, reference = pair.reference;
  Word* const positions = positions_.filled(pair.alphabet * kWords, 0);
  for (size_t j = 0; j < reference.size; ++j) {
    positions[reference[j] * kWords + j / kWordBits] |= Word{1} << (j % kWordBits);
  }
  Word* const masks = masks_.reserve(output.size * kWords);  // By where the n-gram starts.

  const auto pass = [&](size_t n, auto is_first) {
    Word free[kWords];
    std::fill_n(free, kWords, kAllBits);
    Word* mask = masks;
    for (size_t i = n; i < output.size; ++i, mask += kWords) {
      const Word* same = positions + output[i] * kWords;
      Word carry = 0, wanting = kAllBits;
      for (size_t w = 0; w < kWords; ++w) {
        Word bits = same[w];
        if constexpr (!is_first()) {
          bits &= mask[w] << 1 | carry;
          carry = mask[w] >> 63;
        }
        mask[w] = bits;
        const Word open = bits & free[w] & wanting;
        free[w] ^= open & (0 - open);
        wanting = open ? 0 : wanting;
      }
      if constexpr (kMark) marks[n * output.size + i] |= !wanting;
    }
    matches[n] = 0;
    for (Word word : free) matches[n] += count_bits(~word);
  };
  pass(0, std::true_type{});
  for (size_t n = 1; n < orders; ++n) pass(n, std::false_type{});
}

// Numbers the reference's n-grams, each order from the last: an n-gram is the pair of its prefix's
// number and its last symbol. Cost: orders x both sizes.
void NgramMatcher::match_by_numbering(const Pair& pair, size_t orders, uint32_t* matches, uint8_t* marks) {
  const Sequence output = pair.output, reference = pair.reference;
  uint32_t* const output_grams = output_grams_.reserve(output.size);
  uint32_t* const reference_grams = reference_grams_.reserve(reference.size);
  std::copy(output.begin(), output.end(), output_grams);
  std::copy(reference.begin(), reference.end(), reference_grams);
  size_t slot_count = 64;
  unsigned shift = 58;
  for (; slot_count < 4 * reference.size; slot_count *= 2) --shift;

  for (size_t n = 0; n < orders; ++n) {
    uint32_t numbers = static_cast<uint32_t>(pair.alphabet);
    if (n > 0) {
      Slot* const slots = slots_.filled(slot_count, Slot{0, kUnknown});
      const auto slot_of = [&](Word key) -> Slot& {
        size_t at = (key * 0x9e3779b97f4a7c15) >> shift;
        while (std::min(slots[at].key, slots[at].key ^ key) != 0) at = (at + 1) & (slot_count - 1);
        return slots[at];
      };
      numbers = 1;
      for (size_t j = n; j < reference.size; ++j) {
        const Word key = Word{reference[j]} << 32 | reference_grams[j - n];
        Slot& slot = slot_of(key);
        const uint32_t is_new = slot.number == kUnknown;
        slot = {key, slot.number | (numbers & (0 - is_new))};
        numbers += is_new;
        reference_grams[j - n] = slot.number;
      }
      for (size_t i = n; i < output.size; ++i) {
        output_grams[i - n] = slot_of(Word{output[i]} << 32 | output_grams[i - n]).number;
      }
    }
    uint32_t* const unclaimed = unclaimed_.filled(numbers, 0);
    for (size_t j = n; j < reference.size; ++j) ++unclaimed[reference_grams[j - n]];
    uint32_t total = 0;
    for (size_t i = n; i < output.size; ++i) {
      const uint32_t claims = unclaimed[output_grams[i - n]] > 0;
      unclaimed[output_grams[i - n]] -= claims;
      total += claims;
      if (marks) marks[n * output.size + i] |= claims;
    }
    matches[n] = total;
  }
}

template <size_t kWords>
void NgramMatcher::match_by_size(const Pair& pair, size_t orders, uint32_t* matches, uint8_t* marks) {
  if constexpr (kWords > kMostWords) {
    match_by_numbering(pair, orders, matches, marks);
  } else if (pair.reference.size > kWords * kWordBits) {
    match_by_size<kWords + 1>(pair, orders, matches, marks);
  } else if (marks) {
    match_by_masks<kWords, true>(pair, orders, matches, marks);
  } else {
    match_by_masks<kWords, false>(pair, orders, matches, marks);
  }
}

void NgramMatcher::match(const Pair& pair, size_t orders, uint32_t* matches, uint8_t* marks) {
  if (orders == 0 || (!marks && match_with_avx2(pair, orders, matches, positions_))) return;
  match_by_size<1>(pair, orders, matches, marks);
}

}  // namespace textgauge
