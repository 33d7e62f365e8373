#pragma once

#include "core/names.h"
#include "data/sources/dataset.h"

namespace manywing {

/// The data, in which each wanted one of a model's `arrays` goes by its own name, and holds text or numbers as it did
/// in training. Files, frames, arrays and cells are all matched here. An array is the one of its name, or else the one
/// that has its columns, or else is put together from columns of several, or else, without names, is the only one of
/// its width.
Dataset find_arrays(const Dataset& data, const std::vector<ArrayForm>& arrays);

}  // namespace manywing
