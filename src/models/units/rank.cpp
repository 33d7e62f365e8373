#include "models/units/thurstonian.h"

// A ranking orders the utilities as their cells are ordered. Tied items do not bound each other.
namespace manywing {
namespace {

NormalInterval rank_bounds(const Scale& scale, std::span<const float> cells, std::span<const float> utilities,
                           size_t unit) {
  NormalInterval result{-std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};
  for (size_t other = 0; other < scale.units; ++other) {
    if (cells[other] < cells[unit]) result.lower = std::max<double>(result.lower, utilities[other]);
    if (cells[other] > cells[unit]) result.upper = std::min<double>(result.upper, utilities[other]);
  }
  return result;
}

constexpr Thurstonian kRank{rank_bounds};

}  // namespace

const UnitType kRankUnits = thurstonian_units(kRank);

}  // namespace manywing
