#pragma once

#include <nanobind/nanobind.h>

namespace textgauge {

// Adds the counts of the sacreBLEU drop-in, for which a blank reference is a reference like any other.
void bind_as_given(nanobind::module_& module);

}  // namespace textgauge
