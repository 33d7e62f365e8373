#pragma once

#include "core/matrix.h"

namespace manywing {

/// A point [rows x 2] for each row, by exact t-SNE (van der Maaten and Hinton) on cosine distances. Time and memory
/// grow with the square of the rows.
Matrix tsne(ConstWindow embedding);

}  // namespace manywing
