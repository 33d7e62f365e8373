#include "data/transforms.h"

#include <array>
#include <cmath>

#include "data/statistics.h"
#include "kernels/vectors.h"

namespace manywing {
namespace {

using Effect = TransformType::Effect;

template <auto kFunction>
void each_value(std::span<float> values, size_t /*columns*/, const Arrays& /*statistics*/) {
  for (float& value : values) value = kFunction(value);
}

float log_one_plus(float x) { return x == 0 ? 0 : std::log1p(x); }
float nearest_whole(float x) { return std::rint(x); }
float square_root(float x) { return std::sqrt(x); }
float is_positive(float x) { return x > 0 ? 1 : 0; }

void to_unit_length(std::span<float> values, size_t /*columns*/, const Arrays& /*statistics*/) { normalize(values); }

void balance(std::span<float> values, size_t columns, const Arrays& /*statistics*/) {
  scale(values, 1 / std::sqrt(static_cast<float>(columns)));
}

Arrays fit_standardize(const Input& local, Collective& collective) {
  const ColumnStatistics statistics = column_statistics(local, collective);
  Matrix mean(1, statistics.mean.size());
  Matrix scale(1, statistics.mean.size());
  for (size_t c = 0; c < mean.columns(); ++c) {
    mean(0, c) = static_cast<float>(statistics.mean[c]);
    const auto deviation = static_cast<float>(statistics.deviation[c]);
    scale(0, c) = std::isnormal(deviation) ? deviation : 1;
  }
  return {{"mean", std::move(mean)}, {"scale", std::move(scale)}};
}

void standardize(std::span<float> values, size_t columns, const Arrays& statistics) {
  const auto mean = statistics.at("mean").flat();
  const auto scale = statistics.at("scale").flat();
  for (size_t c = 0; c < columns; ++c) values[c] = (values[c] - mean[c]) / scale[c];
}

constexpr TransformType kUnit{"unit", Effect::kKeepsSign, false, nullptr, to_unit_length};
constexpr TransformType kStandardize{"standardize", Effect::kMakesSigned, false, fit_standardize, standardize};
constexpr TransformType kBalance{"balance", Effect::kKeepsSign, false, nullptr, balance};
constexpr TransformType kLog1p{"log1p", Effect::kKeepsSign, true, nullptr, each_value<log_one_plus>};
constexpr TransformType kSqrt{"sqrt", Effect::kKeepsSign, true, nullptr, each_value<square_root>};
constexpr TransformType kRound{"round", Effect::kKeepsSign, false, nullptr, each_value<nearest_whole>};
constexpr TransformType kBinarize{"binarize", Effect::kMakesBinary, false, nullptr, each_value<is_positive>};

}  // namespace

const TransformType& find_transform(std::string_view name, std::string_view key) {
  return find_named(std::array{&kUnit, &kStandardize, &kBalance, &kLog1p, &kSqrt, &kRound, &kBinarize}, name, key);
}

void Transform::apply(Field& field) const {
  for (size_t r = 0; r < field.values.rows(); ++r) {
    if (field.view().has(r)) type->apply(field.values.values(r), field.values.columns(), statistics);
  }
}

void restore_units(const std::vector<Transform>& steps, View values) {
  if (steps.size() != 1 || steps[0].type != &kStandardize) return;
  const auto mean = steps[0].statistics.at("mean").flat();
  const auto scale = steps[0].statistics.at("scale").flat();
  for (size_t r = 0; r < values.rows; ++r) {
    for (size_t c = 0; c < values.columns; ++c) values(r, c) = values(r, c) * scale[c] + mean[c];
  }
}

}  // namespace manywing
