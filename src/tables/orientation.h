#pragma once

#include "tables/table.h"

namespace manywing {

/// Each with its size, for messages.
std::string list_matrices(const std::vector<Table>& tables);

/// MATLAB's users keep objects in rows or in columns. Their number is the size that all matrices of a file have. This
/// transposes the matrices to have that many rows, unless the user does, and leaves out those that cannot.
void orient(std::vector<Table>& tables, const std::function<bool(const Table&)>& is_transposed_by_user,
            const Warn& note);

}  // namespace manywing
