#include "data/schema/codings.h"

#include <numbers>

#include "core/errors.h"
#include "core/limits.h"
#include "kernels/special.h"

namespace manywing {
namespace {

using RowCells = std::span<const float>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

size_t index_of_nearest(RowCells rising, float value) {
  size_t index = 0;
  while (index + 1 < rising.size() && value > rising[index] / 2 + rising[index + 1] / 2) ++index;
  return index;
}

Arrays fit_levels(const UnitCoding::Pass& rows, size_t columns, const std::string& key) {
  std::vector<std::map<float, double>> counts(columns);
  rows([&](RowCells row) {
    for (size_t c = 0; c < columns; ++c) {
      if (!std::isnan(row[c])) ++counts[c][row[c]];
      if (counts[c].size() > limits::kLevels) {
        refuse(
            "{} has more than {} different values in column {}, which is the limit of an ordinal. Use type = \"real\".",
            key, limits::kLevels, c);
      }
    }
  });
  size_t most = 1;
  for (const auto& column : counts) most = std::max(most, column.size());
  Matrix levels(columns, most);
  Matrix scores(columns, most);
  Matrix cuts(columns, most);
  for (size_t c = 0; c < columns; ++c) {
    double total = 0;
    for (const auto& [level, count] : counts[c]) total += count;
    double below = 0;
    NormalInterval range{-kInfinity, -kInfinity};
    size_t k = 0;
    for (const auto& [level, count] : counts[c]) {
      below += count;
      range = {range.upper, below < total ? normal_quantile(below / total) : kInfinity};
      std::ranges::fill(levels.row(c).subspan(k), level);
      std::ranges::fill(scores.row(c).subspan(k), static_cast<float>(range.mean()));
      std::ranges::fill(cuts.row(c).subspan(k), static_cast<float>(range.upper));
      ++k;
    }
  }
  return {{"levels", std::move(levels)}, {"scores", std::move(scores)}, {"cuts", std::move(cuts)}};
}

/// Each value becomes the entry of `to` that belongs to the nearest entry of `from`.
void look_up(RowCells values, const Matrix& from, const Matrix& to, std::span<float> results) {
  for (size_t c = 0; c < values.size(); ++c)
    results[c] = std::isnan(values[c]) ? values[c] : to(c, index_of_nearest(from.row(c), values[c]));
}

void score_levels(RowCells cells, const Arrays& statistics, std::span<float> values) {
  look_up(cells, statistics.at("levels"), statistics.at("scores"), values);
}

void undo_levels(RowCells values, const Arrays& statistics, std::span<float> cells) {
  look_up(values, statistics.at("scores"), statistics.at("levels"), cells);
}

Arrays check_items(const UnitCoding::Pass& /*rows*/, size_t columns, const std::string& key) {
  if (columns > limits::kRankedItems)
    refuse("{} ranks {} items, and the limit is {}.", key, columns, limits::kRankedItems);
  return {};
}

void score_places(RowCells cells, const Arrays& /*statistics*/, std::span<float> values) {
  const auto place = [](float cell) { return cell == 0 ? std::numeric_limits<float>::max() : cell; };
  const auto known = static_cast<float>(std::ranges::count_if(cells, [](float cell) { return !std::isnan(cell); }));
  for (size_t c = 0; c < cells.size(); ++c) {
    const auto beaten = std::ranges::count_if(cells, [&](float other) { return place(other) > place(cells[c]); });
    const auto ahead = std::ranges::count_if(cells, [&](float other) { return place(other) < place(cells[c]); });
    // Those of a long ranking have the variance 1.
    values[c] =
        std::isnan(cells[c]) ? cells[c] : std::numbers::sqrt3_v<float> * static_cast<float>(beaten - ahead) / known;
  }
}

void undo_places(RowCells values, const Arrays& /*statistics*/, std::span<float> cells) {
  for (size_t c = 0; c < cells.size(); ++c)
    cells[c] = 1 + static_cast<float>(std::ranges::count_if(values, [&](float other) { return other > values[c]; }));
}

Arrays fit_nothing(const UnitCoding::Pass& /*rows*/, size_t /*columns*/, const std::string& /*key*/) { return {}; }

void take_logs(RowCells cells, const Arrays& /*statistics*/, std::span<float> values) {
  constexpr float kMargin = 1e-4F;  // A beta distribution has neither 0 nor 1.
  for (size_t c = 0; c < cells.size(); ++c) {
    values[c] = std::log(std::max(cells[c], kMargin));
    values[cells.size() + c] = std::log(std::max(1 - cells[c], kMargin));
  }
}

void undo_logs(RowCells values, const Arrays& /*statistics*/, std::span<float> cells) {
  for (size_t c = 0; c < cells.size(); ++c) cells[c] = 1 / (1 + std::exp(values[cells.size() + c] - values[c]));
}

Arrays fit_bounds(const UnitCoding::Pass& rows, size_t columns, const std::string& /*key*/) {
  const size_t units = columns / 2;
  std::vector<double> counts(units);
  std::vector<double> means(units);
  std::vector<double> squares(units);
  rows([&](RowCells row) {
    for (size_t c = 0; c < columns; ++c) {
      if (!std::isfinite(row[c])) continue;
      const double step = row[c] - means[c / 2];
      means[c / 2] += step / ++counts[c / 2];
      squares[c / 2] += step * (row[c] - means[c / 2]);
    }
  });
  Arrays statistics{{"mean", Matrix(1, units)}, {"scale", Matrix(1, units)}};
  for (size_t unit = 0; unit < units; ++unit) {
    const auto deviation = static_cast<float>(std::sqrt(squares[unit] / counts[unit]));
    statistics.at("mean")(0, unit) = static_cast<float>(means[unit]);
    statistics.at("scale")(0, unit) = std::isnormal(deviation) ? deviation : 1;
  }
  return statistics;
}

void score_bounds(RowCells cells, const Arrays& statistics, std::span<float> values) {
  constexpr double kFar = 1e6;
  const RowCells mean = statistics.at("mean").flat();
  const RowCells scale = statistics.at("scale").flat();
  const size_t units = mean.size();
  for (size_t unit = 0; unit < units; ++unit) {
    const auto standardized = [&](double bound, double if_missing) {
      return std::isnan(bound) ? if_missing : std::clamp((bound - mean[unit]) / scale[unit], -kFar, kFar);
    };
    const double lower = standardized(cells[2 * unit], -kFar);
    const double upper = standardized(cells[2 * unit + 1], kFar);
    // This is near the mean of a standard normal value between them, and exact for a point and for a half-line from 0.
    const auto softened = [](double bound) { return std::sqrt(bound * bound + 8 / std::numbers::pi); };
    values[unit] = static_cast<float>((lower + softened(lower) + upper - softened(upper)) / 2);
    values[units + unit] = static_cast<float>(squash(lower));
    values[2 * units + unit] = static_cast<float>(squash(upper));
  }
}

void undo_bounds(RowCells values, const Arrays& statistics, std::span<float> cells) {
  for (size_t c = 0; c < cells.size(); ++c)
    cells[c] = values[c / 2] * statistics.at("scale")(0, c / 2) + statistics.at("mean")(0, c / 2);
}

}  // namespace

const UnitCoding kNormalScores{1, {""}, fit_levels, score_levels, undo_levels};
const UnitCoding kRankScores{1, {""}, check_items, score_places, undo_places};
const UnitCoding kLogShares{1, {" log", " log of rest"}, fit_nothing, take_logs, undo_logs};
const UnitCoding kBoundScores{2, {"", " lower", " upper"}, fit_bounds, score_bounds, undo_bounds};

}  // namespace manywing
