#include "models/units/thurstonian.h"

// A censored value gives its utility's bounds. The squashed lower bounds follow the scores, and the upper ones those.
namespace manywing {
namespace {

NormalInterval interval_bounds(const Scale& scale, std::span<const float> cells, std::span<const float> /*utilities*/,
                               size_t unit) {
  return {unsquash(cells[scale.units + unit]), unsquash(cells[2 * scale.units + unit])};
}

constexpr Thurstonian kInterval{interval_bounds};

}  // namespace

const UnitType kIntervalUnits = thurstonian_units(kInterval);

}  // namespace manywing
