#pragma once

#include "core/matrix.h"

namespace manywing {

/// A point [rows x 2] for each vector, near those of its neighbours by cosine, as in UMAP (McInnes et al. 2018).
/// Finding the neighbours takes time by the square of the rows.
Matrix lay_out(ConstWindow vectors);

}  // namespace manywing
