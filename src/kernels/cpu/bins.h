#pragma once

#include "core/matrix.h"

namespace manywing {

/// The rows of a table of bins, which has a column for each.
enum BinRow { kBinColumn, kBinMiddle, kBinSlope, kBinLeast, kBinMost, kBinRows };

/// code[j] = clamp((values[column j] - middle j) * slope j, least j, most j)
void code_by_bins(std::span<const float> values, ConstWindow bins, std::span<float> code);

}  // namespace manywing
