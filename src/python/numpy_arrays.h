#pragma once

#include <nanobind/ndarray.h>

#include "core/array.h"

namespace manywing {

/// With any strides.
using NumPy = nanobind::ndarray<nanobind::ro, nanobind::device::cpu>;

/// Whether it is aligned, and of float32, float64, int64, int32, uint8 or bool. The functions below take no others.
bool is_native(const NumPy& array);

// These keep NumPy's memory alive, and read it where it lies. They need no GIL for that.

/// `values` has two axes.
std::shared_ptr<const Array> dense_array(std::string where, NumPy values);
/// The three arrays of SciPy's CSR format.
std::shared_ptr<const Array> csr_array(std::string where, NumPy values, NumPy indices, NumPy starts, size_t columns);

}  // namespace manywing
