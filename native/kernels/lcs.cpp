#include "kernels/lcs.hpp"

#include "checkpoint.hpp"

namespace textgauge {
namespace {

// Runs the output past one block of the reference. V has a zero where the LCS grows along the
// reference. The carries between blocks take a bit per output token, and may be updated in place.
template <class Visit>
Word run_block(Sequence output, const Word* PM, const Word* carries_in, Word* carries_out, Visit visit) {
  checkpoint(output.size);
  Word V = kAllBits;
  for (size_t first = 0; first < output.size; first += kWordBits) {
    const Word in = carries_in[first / kWordBits];
    Word out = 0;
    for (size_t bit = 0; bit < std::min(kWordBits, output.size - first); ++bit) {
      const Word U = V & PM[output[first + bit]];
      const Word sum = V + U + (in >> bit & 1);
      out |= ((U | (V & ~sum)) >> 63) << bit;
      V = sum | (V - U);
      visit(first + bit, V);
    }
    carries_out[first / kWordBits] = out;
  }
  return V;
}

constexpr auto kIgnore = [](size_t, Word) {};

}  // namespace

size_t Lcs::length(const Pair& pair) {
  masks_.reset(pair.alphabet);
  Word* const carries = carries_.filled(words_for(pair.output.size), 0);
  size_t total = 0;
  for (size_t first = 0; first < pair.reference.size; first += kWordBits) {
    total +=
        count_bits(~run_block(pair.output, masks_.load(pair.reference, first), carries, carries, kIgnore));
  }
  return total;
}

// Marks the reference tokens of one LCS. Walking back, it takes a match at once, and otherwise drops a
// reference token unless that shortens the LCS, as rouge-score and Udapi do. Only carries are stored: those
// into each span of blocks, and those within one span. The walk computes the rest again when it gets there.
void Lcs::mark(Sequence output, Sequence reference, uint8_t* marks) {
  const size_t blocks = words_for(reference.size), stride = words_for(output.size);
  if (blocks == 0 || stride == 0) return;
  size_t span = 64;
  while (span * span < blocks) span *= 2;
  const size_t spans = (blocks + span - 1) / span;
  Word* const starts = carries_.filled((spans + std::min(span, blocks) + 1) * stride, 0);
  Word* const within = starts + spans * stride;
  Word* const columns = columns_.reserve(output.size);

  size_t i = output.size, j = reference.size;
  const auto run = [&](size_t block, const Word* in, Word* out, auto visit) {
    run_block(output.slice(0, i), masks_.load(reference, block * kWordBits), in, out, visit);
  };
  for (size_t block = 0; block < (spans - 1) * span; ++block) {
    Word* const next = starts + (block / span + 1) * stride;
    run(block, block % span ? next : next - stride, next, kIgnore);
  }

  const auto into = [&](size_t block) { return within + block % span * stride; };
  for (size_t block = blocks; block-- > 0 && i > 0;) {
    if (block + 1 == blocks || (block + 1) % span == 0) {
      std::copy_n(starts + block / span * stride, stride, within);
      for (size_t k = block - block % span; k < block; ++k) run(k, into(k), into(k) + stride, kIgnore);
    }
    run(block, into(block), into(block) + stride, [columns](size_t at, Word V) { columns[at] = V; });
    while (i > 0 && j > block * kWordBits) {
      if (output[i - 1] == reference[j - 1]) {
        marks[--j] = 1;
        --i;
      } else if (columns[i - 1] >> ((j - 1) % kWordBits) & 1) {
        --j;
      } else {
        --i;
      }
    }
  }
}

void Lcs::subsequence(const Pair& pair, uint8_t* marks) {
  masks_.reset(pair.alphabet);
  mark(pair.output, pair.reference, marks);
}

size_t Lcs::union_hits(const Pair& pair, const std::vector<size_t>& output_ends,
                       const std::vector<size_t>& reference_ends) {
  masks_.reset(pair.alphabet);
  uint8_t* const marks = marks_.filled(pair.reference.size, 0);
  size_t reference_start = 0;
  for (size_t reference_end : reference_ends) {
    checkpoint(pair.output.size);
    size_t output_start = 0;
    for (size_t output_end : output_ends) {
      mark(pair.output.slice(output_start, output_end), pair.reference.slice(reference_start, reference_end),
           marks + reference_start);
      output_start = output_end;
    }
    reference_start = reference_end;
  }

  uint32_t* const unclaimed = unclaimed_.filled(pair.alphabet, 0);
  for (Symbol symbol : pair.output) ++unclaimed[symbol];
  size_t hits = 0;
  for (size_t j = 0; j < pair.reference.size; ++j) {
    if (!marks[j] || unclaimed[pair.reference[j]] == 0) continue;
    --unclaimed[pair.reference[j]];
    ++hits;
  }
  return hits;
}

}  // namespace textgauge
