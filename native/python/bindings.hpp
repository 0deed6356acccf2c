// What the bindings of all extension modules share.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <chrono>
#include <utility>

#include "parallel.hpp"

namespace textgauge {

namespace nb = nanobind;

template <class T>
using Vector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

// A NumPy array that owns uninitialised memory, in column-major order.
template <class T>
std::pair<nb::object, T*> new_array(std::initializer_list<size_t> shape) {
  size_t size = 1;
  for (size_t extent : shape) size *= extent;
  T* cells = new T[size];
  const nb::capsule owner(cells, [](void* memory) noexcept { delete[] static_cast<T*>(memory); });
  return {nb::ndarray<nb::numpy, T, nb::f_contig>(cells, shape, owner).cast(), cells};
}

// Runs work(poll) without the GIL, where `poll` lets Ctrl-C through.
template <class Work>
void without_gil(Work work) {
  using Clock = std::chrono::steady_clock;
  auto polled = Clock::now();
  const Poll poll = [&polled] {
    if (Clock::now() - polled < std::chrono::milliseconds(100)) return;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    polled = Clock::now();
  };
  const PollScope scope(poll);
  const nb::gil_scoped_release released;
  work(poll);
}

}  // namespace textgauge
