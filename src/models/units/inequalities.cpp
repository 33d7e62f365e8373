#include "kernels/cut_points.h"
#include "models/units/thurstonian.h"

namespace manywing {

// An answer puts its utility between two of its column's cut points. Its cell is the score of its level.
namespace {

struct Column {
  Column(const Scale& scale, size_t unit)
      : scores(scale.coding->at("scores").row(unit)),
        first(unit * scores.size()),
        cuts(scale.cut_points->flat().subspan(first, level_of(scores.back()) + 1)) {}

  size_t level_of(float score) const {
    return static_cast<size_t>(std::ranges::lower_bound(scores, score) - scores.begin());
  }

  std::span<const float> scores;
  size_t first;  ///< of its cut points
  CutPoints cuts;
};

NormalInterval ordinal_bounds(const Scale& scale, std::span<const float> cells, std::span<const float> /*utilities*/,
                              size_t unit) {
  const Column column(scale, unit);
  return column.cuts.bounds(column.level_of(cells[unit]));
}

size_t cut_points(const Arrays& coding) { return coding.at("cuts").size(); }

void start_cut_points(const Arrays& coding, std::span<float> stored) {
  const Matrix& cuts = coding.at("cuts");
  for (size_t unit = 0; unit < cuts.rows(); ++unit)
    CutPoints::store(cuts.row(unit), stored.subspan(unit * cuts.columns(), cuts.columns()));
}

void add_slopes(const Scale& scale, float cell, size_t unit, float mean, std::span<float> slopes) {
  const Column column(scale, unit);
  column.cuts.add_slopes(column.level_of(cell), mean, -1, slopes.subspan(column.first));
}

float observe(const Scale& scale, float utility, size_t unit) {
  const Column column(scale, unit);
  return column.scores[column.cuts.level_of(utility)];
}

constexpr Thurstonian kOrdinal{ordinal_bounds, cut_points, start_cut_points, add_slopes, observe};

}  // namespace

const UnitType kOrdinalUnits = thurstonian_units(kOrdinal);

// A ranking orders the utilities as their cells are ordered. Tied items do not bound each other.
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

// A censored value gives its utility's bounds. The squashed lower bounds follow the scores, and the upper ones those.
namespace {

NormalInterval interval_bounds(const Scale& scale, std::span<const float> cells, std::span<const float> /*utilities*/,
                               size_t unit) {
  return {unsquash(cells[scale.units + unit]), unsquash(cells[2 * scale.units + unit])};
}

constexpr Thurstonian kInterval{interval_bounds};

}  // namespace

const UnitType kIntervalUnits = thurstonian_units(kInterval);

}  // namespace manywing
