#pragma once

#include "core/collective.h"
#include "data/transforms.h"

namespace manywing {

/// Fits a projection on the root, from a sample of all ranks' present rows, and gives every rank the result.
/// `numbers` are the local rows' numbers in a file of `file_rows`; the sample depends on nothing else.
Arrays fit_projection(const Transform& step, const Input& local, std::span<const std::uint32_t> numbers,
                      size_t file_rows, Collective& collective);

}  // namespace manywing
