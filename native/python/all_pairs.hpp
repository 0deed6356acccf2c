#pragma once

#include <nanobind/nanobind.h>

namespace textgauge {

// Adds the kernel that matches every output with every reference.
void bind_all_pairs(nanobind::module_& module);

}  // namespace textgauge
