#include "evaluation/intervals.h"

#include <cmath>

#include "core/random.h"

namespace manywing {
namespace {

std::array<double, 2> wilson_interval(double share, double rows) {
  constexpr double kSquare = 1.96 * 1.96;
  const double middle = (share * rows + kSquare / 2) / (rows + kSquare);
  const double reach = std::sqrt(kSquare * (share * (1 - share) * rows + kSquare / 4)) / (rows + kSquare);
  return {std::max(0.0, middle - reach), std::min(1.0, middle + reach)};
}

}  // namespace

void IntervalMeter::add(std::span<const float> scores, std::span<const float> prediction,
                        std::span<const float> target) {
  constexpr size_t kMostRows = 1000;
  constexpr size_t kMostValues = 300'000;
  is_too_large_ = is_too_large_ || rows_.rows() == kMostRows || rows_.size() + rows_.columns() > kMostValues;
  if (is_too_large_) return;
  rows_.resize_rows(rows_.rows() + 1);
  auto place = rows_.row(rows_.rows() - 1).begin();
  for (const std::span part : {scores, prediction, target}) place = std::ranges::copy(part, place).out;
}

Intervals IntervalMeter::intervals() const {
  constexpr size_t kDraws = 200;
  if (is_too_large_ || rows_.rows() < 2) return {};
  const auto figures_of = [&](const auto& row_at) {
    const auto tally = make_tally(kind_);
    for (size_t i = 0; i < rows_.rows(); ++i) {
      const std::span row = rows_.row(row_at(i));
      tally->add(row.first(kind_.columns), row.subspan(kind_.columns, kind_.columns), row.last(kind_.columns));
    }
    return tally->figures();
  };
  std::map<std::string, std::vector<double>> drawn;
  for (size_t draw = 0; draw < kDraws; ++draw) {
    const Key key = Key(0).with("bootstrap").with(draw);
    for (const auto& [name, value] : figures_of([&](size_t i) { return key.with(i).bits() % rows_.rows(); })) {
      if (std::isfinite(value)) drawn[name].push_back(value);
    }
  }
  Intervals all;
  for (const auto& [name, value] : figures_of(std::identity())) {
    std::vector<double>& values = drawn[name];
    if (values.empty()) continue;
    std::ranges::sort(values);
    const size_t outside = values.size() / 40;
    const bool is_share = name == "accuracy" && kind_.outcome == Outcome::kClass;
    all.emplace_back(name, is_share ? wilson_interval(value, static_cast<double>(rows_.rows()))
                                    : std::array{values[outside], values[values.size() - 1 - outside]});
  }
  return all;
}

}  // namespace manywing
