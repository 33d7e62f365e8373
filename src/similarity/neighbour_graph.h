#pragma once

#include "similarity/similarity.h"

namespace manywing {

/// A row's nearest rows, the nearest first.
using Neighbours = std::vector<std::vector<Match>>;

/// The leading `count` eigenvectors of the normalised graph that joins each row to its neighbours [rows x count], with
/// each row at unit length (Ng, Jordan and Weiss). There must be at least `count` rows.
Matrix spectral_coordinates(const Neighbours& neighbours, size_t count);

/// The edge to the neighbour at `index` in a row's list.
inline float edge_weight(size_t index) { return 1 / static_cast<float>(index + 1); }

}  // namespace manywing
