#pragma once

#include "data/sources/derived_arrays.h"

namespace manywing {

// New rows may hold a column as another kind than training did, or spell a category in another way.

/// Numbers are written out. Unless it `takes_numbers`, any that is not missing is refused.
SharedArray as_texts(SharedArray array, bool takes_numbers);

/// Refuses a text that is neither a number nor a mark for a missing one. `user` is the array that has to have numbers.
SharedArray as_numbers(SharedArray array, std::string user);

/// Arrays of one kind, as one.
SharedArray side_by_side(std::vector<SharedArray> arrays);

/// A text that is none of its column's sorted `categories` becomes the one that differs from it only in blanks around
/// it or in the form of its accents, or that is the same number. The categories must outlive the result.
SharedArray in_known_spelling(SharedArray texts, const std::vector<Words>& categories);

}  // namespace manywing
