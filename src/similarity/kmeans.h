#pragma once

#include "core/matrix.h"
#include "core/random.h"

namespace manywing {

/// A number from 0 for each row.
using Groups = std::vector<std::uint32_t>;

/// The best of several starts of k-means++ on a sample, refined on all rows. Where there are fewer different rows than
/// `count`, some clusters stay empty.
Groups k_means(ConstWindow points, size_t count, Key key);

/// A few rounds from random rows as the centres. It is quick, and differs much from key to key.
Groups rough_k_means(ConstWindow points, size_t count, Key key);

}  // namespace manywing
