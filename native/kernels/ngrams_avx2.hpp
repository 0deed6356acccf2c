// N-gram matching for references of the size of a sentence in characters, on processors with AVX2.
#pragma once

#include "bits.hpp"
#include "buffer.hpp"
#include "kernels/sequence.hpp"

namespace textgauge {

// As NgramMatcher::match. Returns false, having done nothing, if the processor or the pair does not suit.
bool match_with_avx2(const Pair& pair, size_t orders, uint32_t* matches, Buffer<Word>& scratch);

}  // namespace textgauge
