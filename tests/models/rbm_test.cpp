#include "models/rbm/rbm.h"

#include <cmath>
#include <numeric>

#include "kernels/cpu/vectors.h"
#include "support/helpers.h"

namespace manywing {
namespace {

using Vector = std::vector<double>;

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

const UnitType& units_named(const std::string& name) {
  const Words names = names_of(ViewType());
  return units_of(static_cast<ViewType>(std::ranges::find(names, name) - names.begin()));
}

Arrays rbm_arrays(size_t inputs, size_t units, float deviation) {
  return {{"joint/0/weight", random_matrix(inputs, units, 1, deviation)},
          {"joint/0/bias", random_matrix(1, units, 2, deviation)},
          {"joint/0/visible_bias", random_matrix(1, inputs, 3, deviation)}};
}

/// Eqs. 3-8 of Tran et al., one number at a time.
struct ScalarRbm {
  const Arrays& arrays;
  std::string type;
  std::vector<size_t> groups;
  const Matrix& weight = arrays.at("joint/0/weight");

  double bias_factor(const Vector& v) const {
    return type == "replicated_softmax" ? std::reduce(v.begin(), v.end()) : 1;
  }

  Vector hidden(const Vector& v) const {
    Vector h;
    for (size_t k = 0; k < weight.columns(); ++k) {
      double input = bias_factor(v) * arrays.at("joint/0/bias")(0, k);
      for (size_t i = 0; i < v.size(); ++i) input += v[i] * weight(i, k);
      h.push_back(sigmoid(input));
    }
    return h;
  }

  Vector visible(const Vector& h, const Vector& data) const {
    Vector v;
    for (size_t i = 0; i < weight.rows(); ++i) {
      double input = arrays.at("joint/0/visible_bias")(0, i);
      for (size_t k = 0; k < h.size(); ++k) input += weight(i, k) * h[k];
      v.push_back(type == "real" ? input : type == "binary" ? sigmoid(input) : std::exp(input));
    }
    if (type == "real" || type == "binary") return v;
    size_t first = 0;
    for (const size_t width : groups) {
      const double factor = std::reduce(&data[first], &data[first] + width) / std::reduce(&v[first], &v[first] + width);
      for (size_t i = 0; i < width; ++i) v[first++] *= factor;
    }
    return v;
  }

  /// The sum over the rows of the CD-k update, divided by the learning rate.
  Arrays update(const Matrix& data, std::span<const float> present, Noise noise,
                const PretrainSettings& settings) const {
    Arrays sums = rbm_arrays(weight.rows(), weight.columns(), 0);
    for (size_t r = 0; r < data.rows(); ++r) {
      if (present[r] == 0) continue;
      const Vector v(data.row(r).begin(), data.row(r).end());
      const Vector h = hidden(v);
      Vector v_again;
      Vector h_again = h;
      for (size_t step = 0; step < settings.cd_steps; ++step) {
        for (size_t k = 0; k < h.size(); ++k)
          h_again[k] = noise.with(2 * step).key.uniform(noise.rows[r], k) < h_again[k] ? 1 : 0;
        v_again = visible(h_again, v);
        h_again = hidden(v_again);
      }
      for (size_t k = 0; k < h.size(); ++k) {
        const double pull = settings.sparsity_weight * (settings.sparsity_target - h[k]);
        sums["joint/0/bias"](0, k) += bias_factor(v) * (h[k] - h_again[k] + pull);
        for (size_t i = 0; i < v.size(); ++i)
          sums["joint/0/weight"](i, k) += v[i] * h[k] - v_again[i] * h_again[k] + v[i] * pull;
      }
      for (size_t i = 0; i < v.size(); ++i) sums["joint/0/visible_bias"](0, i) += v[i] - v_again[i];
    }
    return sums;
  }
};

class EachUnitType : public ::testing::TestWithParam<std::string> {};

TEST_P(EachUnitType, StepEqualsAPlainScalarVersion) {
  const std::string& type = GetParam();
  Matrix data = type == "real" ? random_matrix(6, 11, 4) : random_counts(6, 11, 4, type == "binary" ? 1 : 3);
  const std::vector<float> present{1, 1, 0, 1, 1, 1};
  fill(data.window().slice_rows(2, 2), 0);  // One absent row, and one of zeros.
  const std::vector<size_t> groups = type == "categorical" ? std::vector<size_t>{4, 7} : std::vector<size_t>{11};
  const std::vector<std::uint32_t> rows{9, 3, 4, 100, 7, 8};
  const Arrays arrays = rbm_arrays(11, 9, 0.3F);
  const Parameters parameters(arrays);
  for (const size_t steps : {1, 3}) {
    PretrainSettings settings;
    settings.cd_steps = steps;
    const Arrays expected = ScalarRbm{arrays, type, groups}.update(data, present, {Key(5), rows}, settings);
    for (const RowStore& stored : {RowStore(data), sparse_copy(data)}) {
      PlainGradient gradient;
      ExactSum error;
      Rbm(parameters, LayerId::joint(0), units_named(type), groups, settings, {8, {}})
          .sum_gradient({stored.window(), present}, {Key(5), rows}, false, gradient, error);
      for (const auto& [name, values] : parameters) {
        scale(gradient.of(values).flat(), -1);
        EXPECT_THAT(values_of(gradient.of(values).window()),
                    Pointwise(FloatNear(3e-5), values_of(expected.at(name).window())))
            << name;
      }
    }
  }
}

TEST_P(EachUnitType, ARowWithAGapLearnsAsInAnRbmWithoutThatUnit) {
  const std::string& type = GetParam();
  Matrix data = type == "real" ? random_matrix(6, 11, 4) : random_counts(6, 11, 4, type == "binary" ? 1 : 3);
  fill(data.window().slice_columns(10, 1), 0);
  Matrix last_column(6, 11);
  fill(last_column.window().slice_columns(10, 1), 1);
  const RowStore gaps = sparse_copy(last_column);
  const std::vector<std::uint32_t> rows = first_numbers(6);
  PretrainSettings settings;
  settings.cd_steps = 2;

  const Arrays arrays = rbm_arrays(11, 9, 0.3F);
  Arrays smaller = arrays;
  smaller["joint/0/weight"] = Matrix(arrays.at("joint/0/weight").window().slice_rows(0, 10));
  const Matrix known(data.window().slice_columns(0, 10));
  Arrays expected = ScalarRbm{smaller, type, {10}}.update(known, std::vector(6, 1.0F), {Key(5), rows}, settings);

  const Parameters parameters(arrays);
  PlainGradient gradient;
  ExactSum error;
  Rbm(parameters, LayerId::joint(0), units_named(type), {11}, settings, {8, {}})
      .sum_gradient({data.window(), {}, gaps.window()}, {Key(5), rows}, false, gradient, error);
  for (const auto& [name, values] : parameters) {
    std::vector<float> wanted = values_of(expected.at(name).window());
    wanted.resize(values.flat().size());  // The last unit's own parameters get no update.
    scale(gradient.of(values).flat(), -1);
    EXPECT_THAT(values_of(gradient.of(values).window()), Pointwise(FloatNear(3e-5), wanted)) << name;
  }
}

TEST_P(EachUnitType, SamplesAverageToTheMeans) {
  const std::vector<float> means{0.1F, 0.9F, 0.7F, 0.3F};
  const std::vector<float> data{0, 1, 1, 0};
  const std::vector<size_t> groups = GetParam() == "categorical" ? std::vector<size_t>{2, 2} : std::vector<size_t>{4};
  std::vector<float> average(4);
  for (std::uint32_t row = 0; row < 20'000; ++row) {
    std::vector<float> sample = means;
    units_named(GetParam()).sample({sample, data, groups}, Key(1), row);
    ASSERT_NE(sample, means);
    add_scaled(sample, 1.0F / 20'000, average);
  }
  EXPECT_THAT(average, Pointwise(FloatNear(0.025), means));
}

TEST(SoftmaxUnits, MillionsOfDrawsAreMultinomialToo) {
  const std::vector<float> means{2, 0, 999'998, 3e6};
  const std::vector<size_t> groups{4};
  constexpr std::uint32_t kRows = 4000;
  std::vector<double> offsets(4);
  std::vector<double> squares(4);
  for (std::uint32_t row = 0; row < kRows; ++row) {
    std::vector<float> sample = means;
    kReplicatedSoftmaxUnits.sample({sample, means, groups}, Key(1), row);
    ASSERT_EQ(sum(sample), 4e6);
    for (size_t c = 0; c < 4; ++c) {
      offsets[c] += (sample[c] - means[c]) / kRows;
      squares[c] += std::pow(sample[c] - means[c], 2) / kRows;
    }
  }
  for (size_t c = 0; c < 4; ++c) {
    const double variance = means[c] * (1 - means[c] / 4e6);
    EXPECT_NEAR(offsets[c], 0, 4 * std::sqrt(variance / kRows));
    EXPECT_NEAR(squares[c], variance, 0.1 * variance);
  }
}

INSTANTIATE_TEST_SUITE_P(Rbm, EachUnitType,
                         ::testing::Values("binary", "real", "count", "replicated_softmax", "categorical"));

/// By summing over every visible state.
double exact_log_likelihood(const Parameters& arrays, const Matrix& data) {
  const LayerId layer = LayerId::joint(0);
  const Matrix weight(arrays.at(layer, Role::kWeight).values());
  const auto unnormalised = [&](std::span<const float> v) {
    double mass = std::exp(precise_dot(v, arrays.at(layer, Role::kVisibleBias).flat()));
    for (size_t k = 0; k < weight.columns(); ++k) {
      double input = arrays.at(layer, Role::kBias).flat()[k];
      for (size_t i = 0; i < v.size(); ++i) input += v[i] * weight(i, k);
      mass *= 1 + std::exp(input);
    }
    return mass;
  };
  double partition = 0;
  std::vector<float> state(weight.rows());
  for (size_t bits = 0; bits < size_t{1} << state.size(); ++bits) {
    for (size_t i = 0; i < state.size(); ++i) state[i] = static_cast<float>(bits >> i & 1);
    partition += unnormalised(state);
  }
  double total = 0;
  for (size_t r = 0; r < data.rows(); ++r) total += std::log(unnormalised(data.row(r)) / partition);
  return total / static_cast<double>(data.rows());
}

TEST(Rbm, TheExactLikelihoodOfATinyBinaryModelRisesUnderCdAndPersistentCd) {
  // Every unit is on in half of the rows, so that the biases alone can gain nothing over -6 log 2 = -4.16.
  const Matrix patterns = matrix_of({{1, 1, 1, 0, 0, 0}, {0, 0, 0, 1, 1, 1}, {1, 1, 0, 0, 0, 1}, {0, 0, 1, 1, 1, 0}});
  Matrix data(0, 6);
  for (int copy = 0; copy < 10; ++copy)
    data.append_rows(patterns.window());  // Enough rows for persistent chains to cover them.
  const auto rows = first_numbers(40);
  for (const bool persistent : {false, true}) {
    PretrainSettings settings;
    settings.persistent = persistent;
    settings.sparsity_weight = 0;
    settings.cd_steps = 1;
    Parameters arrays(rbm_arrays(6, 4, 0.1F));
    Rbm rbm(arrays, LayerId::joint(0), kBinaryUnits, {}, settings, {40, {}});
    std::vector<double> likelihoods{exact_log_likelihood(arrays, data)};
    for (size_t step = 0; step < 3000; ++step) {
      PlainGradient gradient;
      ExactSum error;
      rbm.sum_gradient({data.window(), {}}, {Key(step), rows}, step == 0, gradient, error);
      for (auto& [name, values] : arrays) add_scaled(gradient.of(values).flat(), -0.04F / 40, values.flat());
      if (step + 1 == 700 || step + 1 == 3000) likelihoods.push_back(exact_log_likelihood(arrays, data));
    }
    EXPECT_LT(likelihoods[0], likelihoods[1]);
    EXPECT_LT(likelihoods[1], likelihoods[2]);
    EXPECT_GT(likelihoods[2], -2.5);
  }
}

TEST(Rbm, TemperedChainsReachTheExactNegativePhaseWhereAPersistentOneStaysInItsMode) {
  // The hidden unit turns all visible ones on or all off. Their own bias is 0, so that weak weights favour neither.
  constexpr size_t kColumns = 16;
  constexpr size_t kRows = 100;
  constexpr size_t kSteps = 200;
  Arrays arrays = rbm_arrays(kColumns, 2, 0);
  for (size_t c = 0; c < kColumns; ++c)
    std::ranges::copy(std::array{4.0F, -4.0F}, arrays.at("joint/0/weight").row(c).begin());
  arrays.at("joint/0/bias") = matrix_of({{-31, 32}});
  const Parameters parameters(arrays);
  double mass = 0;
  double exact = 0;
  for (const double on : {0, 1}) {
    for (const double off : {0, 1}) {
      const double weight = std::exp(-31 * on + 32 * off) * std::pow(1 + std::exp(4 * (on - off)), kColumns);
      mass += weight;
      exact += weight * sigmoid(4 * (on - off));
    }
  }
  exact /= mass;

  const auto mean_of_chains = [&](size_t temperatures) {
    const PretrainSettings settings{.cd_steps = 1, .persistent = true, .temperatures = temperatures};
    Rbm rbm(parameters, LayerId::joint(0), kBinaryUnits, {}, settings, {kRows, {}});
    const Matrix zeros(kRows, kColumns);
    const auto rows = first_numbers(kRows);
    std::array<PlainGradient, 2> halves;
    ExactSum error;
    for (size_t step = 0; step < 2 * kSteps; ++step)
      rbm.sum_gradient({zeros.window(), {}}, {Key(step), rows}, step == 0, halves.at(step / kSteps), error);
    return sum(halves[1].of(parameters.at(LayerId::joint(0), Role::kVisibleBias)).flat()) / (kColumns * kRows * kSteps);
  };
  EXPECT_NEAR(mean_of_chains(8), exact, 0.03);
  EXPECT_LT(mean_of_chains(1), exact - 0.5);
}

}  // namespace
}  // namespace manywing
