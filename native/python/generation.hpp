#pragma once

#include <nanobind/nanobind.h>

namespace textgauge {

// Adds the kernels of SARI, CIDEr, repetition and abstractness.
void bind_generation(nanobind::module_& module);

}  // namespace textgauge
