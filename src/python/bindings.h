#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <mutex>

#include "core/matrix.h"
#include "gil.h"

namespace manywing {

namespace nb = nanobind;

// The parts of the module `_core`. manywing/_core.pyi declares what they define.
void bind_arrays(nb::module_& module);
void bind_description(nb::module_& module);
void bind_generative(nb::module_& module);
void bind_explanation(nb::module_& module);
void bind_model(nb::module_& module);
void bind_training(nb::module_& module);

/// A lock is taken only without the GIL, which its holder may need.
using WithoutGil = nb::call_guard<GilRelease>;

/// For HDF5, which few builds make safe for threads.
inline std::recursive_mutex files_mutex;
/// For work that sets the number of OpenBLAS's threads.
inline std::recursive_mutex blas_mutex;

/// NumPy takes the row-major values over.
template <class T>
nb::object to_numpy(std::vector<T> values, size_t columns) {
  auto* owned = new std::vector<T>(std::move(values));
  const nb::capsule owner(owned, [](void* pointer) noexcept { delete static_cast<std::vector<T>*>(pointer); });
  const size_t rows = columns == 0 ? 0 : owned->size() / columns;
  return nb::cast(nb::ndarray<nb::numpy, T>(owned->data(), {rows, columns}, owner));
}

inline nb::object to_numpy(ConstWindow values) {
  return to_numpy(std::vector(values.flat().begin(), values.flat().end()), values.columns);
}

}  // namespace manywing
