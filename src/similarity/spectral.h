#pragma once

#include "core/rows.h"

namespace manywing {

/// A graph's leading eigenvectors, once each edge is divided by the roots of its ends' degrees.
struct Spectrum {
  Matrix places;     ///< [rows x count], with each row at unit length (Ng, Jordan and Weiss)
  float last_value;  ///< It is 1 if the graph falls into that many pieces.
};

/// The graph must be symmetric and sparse, and have at least `count` rows.
Spectrum spectrum_of(RowStore graph, size_t count);

}  // namespace manywing
