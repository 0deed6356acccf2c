#pragma once

#include <cstddef>

namespace textgauge {

// Stems an English word in place and returns its new size, which is never larger. This is Porter
// (1980), "An algorithm for suffix stripping", with the departures of NLTK's default mode, which
// rouge-score uses. Precondition: lower-case ASCII.
size_t porter_stem(char* word, size_t size);

}  // namespace textgauge
