#pragma once

#include "advice/roles.h"

namespace manywing {

// What `init` learns from up to 2,000 training rows.

/// The most words that are counted in free text.
inline constexpr size_t kProposedWords = 10'000;

/// Those of a dense view's rows that lack nothing.
Matrix complete_rows(const Part& view, const Dataset& data, const FileProfile& file);

/// Gives each column a mean of 0 and the same variance.
void standardize(Matrix& rows);

/// How far the rows that are nearest in a view share their labels: 0 by chance, and 1 if they all do. It is 0 too
/// where the rows are too few to tell, or the view is dense and very wide.
double strength_of(const Part& view, const Part& labels, const Dataset& data, const FileProfile& file);

}  // namespace manywing
