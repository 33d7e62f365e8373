#include "models/harmonium/harmonium.h"

#include <cmath>

#include "models/harmonium/density_bound.h"
#include "models/harmonium/topics.h"
#include "support/helpers.h"

namespace manywing {
namespace {

using Vector = std::vector<double>;
constexpr size_t kTopics = 2;

/// A harmonium with three binary units, two real ones and a label of three classes.
class TinyHarmonium : public ::testing::Test {
 protected:
  TinyHarmonium() {
    for (size_t w = 0; w < 3; ++w) {
      arrays.set(wing(w).path(Role::kWeight), random_matrix(data[w].columns(), kTopics, 10 + w, 0.4F));
      arrays.set(wing(w).path(Role::kVisibleBias), random_matrix(1, data[w].columns(), 20 + w, 0.4F));
    }
    arrays.set(wing(1).path(Role::kSigma), matrix_of({{0.7F, 1.1F}}));
  }

  LayerId wing(size_t w) const { return LayerId::of_view(names[w]); }
  Parameter& array(size_t w, Role role) { return arrays.at(wing(w), role); }
  Window weight(size_t w) { return array(w, Role::kWeight).values(); }
  Window bias(size_t w) { return array(w, Role::kVisibleBias).values(); }
  double variance(size_t i) { return std::pow(array(1, Role::kSigma).flat()[i], 2); }

  PlainGradient gradient(size_t rounds, bool sparse = false) {
    std::vector<Wing> wings;
    std::vector<RowStore> stored;
    const std::array types{&kBinaryUnits, &kGaussianUnits, &kCategoricalUnits};
    for (size_t w = 0; w < 3; ++w) {
      wings.emplace_back(arrays, wing(w), *types[w], std::vector{data[w].columns()}, w == 2, 4);
      stored.push_back(sparse ? sparse_copy(data[w]) : RowStore(data[w]));
    }
    Harmonium harmonium(std::move(wings), rounds, {4, {}});
    PlainGradient sum;
    std::vector<ExactSum> errors(3);
    std::vector<Input> inputs;
    for (size_t w = 0; w < 3; ++w)
      inputs.push_back({stored[w].window(), {}, gaps[w].rows() > 0 ? gaps[w].window() : Rows()});
    harmonium.sum_gradient(inputs, sum, errors);
    harmonium.add_variance_terms([&](const Parameter& parameter) { return sum.of(parameter).window(); });
    return sum;
  }

  using State = std::array<Vector, 3>;

  State observed(size_t r) {
    State state;
    for (size_t w = 0; w < 3; ++w) state[w].assign(data[w].row(r).begin(), data[w].row(r).end());
    return state;
  }

  Vector topics(const State& state) {
    Vector v(kTopics);
    for (size_t w = 0; w < 3; ++w) {
      for (size_t i = 0; i < state[w].size() * kTopics; ++i)
        v[i % kTopics] += state[w][i / kTopics] * weight(w).flat()[i];
    }
    return v;
  }

  /// The log of the unnormalised density, with the topics integrated out.
  double log_mass(const State& state) {
    double total = 0;
    for (const double v : topics(state)) total += v * v / 2;
    for (size_t w = 0; w < 3; ++w) {
      for (size_t i = 0; i < state[w].size(); ++i) total += bias(w)(0, i) * state[w][i];
    }
    for (size_t i = 0; i < 2; ++i) total -= std::pow(state[1][i], 2) / (2 * variance(i));
    return total;
  }

  /// Eq. 6.
  State mean_field(State state, size_t rounds) {
    for (size_t round = 0; round < rounds; ++round) {
      const Vector v = topics(state);
      const auto input = [&](size_t w, size_t i) {
        return bias(w)(0, i) + weight(w)(i, 0) * v[0] + weight(w)(i, 1) * v[1];
      };
      const double classes = std::exp(input(2, 0)) + std::exp(input(2, 1)) + std::exp(input(2, 2));
      for (size_t i = 0; i < 3; ++i) state[0][i] = 1 / (1 + std::exp(-input(0, i)));
      for (size_t i = 0; i < 2; ++i) state[1][i] = variance(i) * input(1, i);
      for (size_t i = 0; i < 3; ++i) state[2][i] = std::exp(input(2, i)) / classes;
    }
    return state;
  }

  /// Every setting of the binary units and the label, with these real values.
  static std::vector<State> discrete_states(const Vector& reals) {
    std::vector<State> states;
    for (int i = 0; i < 24; ++i) {
      states.push_back({Vector{1.0 * (i & 1), 1.0 * (i >> 1 & 1), 1.0 * (i >> 2 & 1)}, reals, Vector(3)});
      states.back()[2][i / 8] = 1;
    }
    return states;
  }

  /// By enumeration. The log mass is quadratic in the real units, so two points give each one's expectation exactly.
  double expected_log_mass(const State& means) {
    double total = 0;
    for (int signs = 0; signs < 4; ++signs) {
      const Vector reals{means[1][0] + (signs % 2 * 2 - 1) * std::sqrt(variance(0)),
                         means[1][1] + (signs < 2 ? 1 : -1) * std::sqrt(variance(1))};
      for (const State& state : discrete_states(reals)) {
        double chance = 0.25;
        for (size_t i = 0; i < 3; ++i)
          chance *= (state[0][i] > 0 ? means[0][i] : 1 - means[0][i]) * (state[2][i] > 0 ? means[2][i] : 1);
        total += chance * log_mass(state);
      }
    }
    return total;
  }

  /// By enumeration, and a grid over the real units that is fine enough to be exact.
  double log_likelihood() {
    constexpr double kGrid = 0.5;
    double partition = 0;
    for (int a = -50; a <= 50; ++a) {
      for (int b = -50; b <= 50; ++b) {
        for (const State& state : discrete_states({a * kGrid, b * kGrid}))
          partition += std::exp(log_mass(state)) * kGrid * kGrid;
      }
    }
    double total = 0;
    for (size_t r = 0; r < 4; ++r) total += log_mass(observed(r)) - std::log(partition);
    return total / 4;
  }

  const Words names{"binary", "real", "label"};
  std::array<RowStore, 3> gaps;
  std::vector<Matrix> data{matrix_of({{1, 1, 0}, {0, 0, 1}, {1, 0, 0}, {0, 1, 1}}),
                           matrix_of({{1, 1.2F}, {-0.8F, -1.4F}, {0.5F, 0.9F}, {-0.6F, -0.7F}}),
                           matrix_of({{1, 0, 0}, {0, 1, 0}, {1, 0, 0}, {0, 0, 1}})};
  Parameters arrays;
};

TEST_F(TinyHarmonium, TheGradientsOfAllWingsAndTheLabelMatchFiniteDifferencesOfTheVariationalObjective) {
  std::vector<State> means;
  for (size_t r = 0; r < 4; ++r) means.push_back(mean_field(observed(r), 2));
  const auto objective = [&] {
    double total = 0;
    for (size_t r = 0; r < 4; ++r) total += expected_log_mass(means[r]) - log_mass(observed(r));
    return total;
  };
  for (const bool sparse : {false, true}) {
    PlainGradient sum = gradient(2, sparse);
    for (size_t w = 0; w < 3; ++w) {
      SCOPED_TRACE(names[w]);
      expect_gradient(weight(w).flat(), sum.of(array(w, Role::kWeight)).window(), objective, 1e-4);
      expect_gradient(bias(w).flat(), sum.of(array(w, Role::kVisibleBias)).window(), objective, 1e-4);
    }
  }
}

TEST_F(TinyHarmonium, AMissingCellNeitherActsOnTheOtherGradientsNorHasOne) {
  for (size_t w = 0; w < 2; ++w) {
    Matrix first_column(data[w].rows(), data[w].columns());
    fill(first_column.window().slice_columns(0, 1), 1);
    fill(data[w].window().slice_columns(0, 1), 0);
    gaps[w] = sparse_copy(first_column);
  }
  const auto all_gradients = [&] {
    PlainGradient sum = gradient(3);
    std::vector<float> values;
    for (size_t w = 0; w < 3; ++w) {
      const ConstWindow own = sum.of(array(w, Role::kWeight)).window();
      if (w < 2) {
        EXPECT_THAT(values_of(own.slice_rows(0, 1)), ElementsAre(0, 0));
      }
      std::ranges::copy(values_of(own), std::back_inserter(values));
    }
    return values;
  };
  const std::vector<float> before = all_gradients();
  for (size_t w = 0; w < 2; ++w) weight(w)(0, 0) = bias(w)(0, 0) = 3;
  EXPECT_EQ(all_gradients(), before);
}

TEST_F(TinyHarmonium, TheExactLikelihoodRises) {
  DensityBound bound({{&array(1, Role::kWeight), &array(1, Role::kSigma)}}, kTopics);
  for (size_t w = 0; w < 3; ++w) scale(weight(w).flat(), 0.2F);
  Vector likelihoods{log_likelihood()};
  for (int step = 1; step <= 200; ++step) {
    PlainGradient sum = gradient(3);
    for (auto& [name, values] : arrays) add_scaled(sum.of(values).flat(), -0.02F / 4, values.flat());
    bound.enforce();
    if (step == 40 || step == 200) likelihoods.push_back(log_likelihood());
  }
  EXPECT_LT(likelihoods[0], likelihoods[1]);
  EXPECT_LT(likelihoods[1], likelihoods[2]);
  EXPECT_GT(likelihoods[2], likelihoods[0] + 0.5);
}

TEST(Hinge, HasItsDefinedValueAndAGradientThatMatchesFiniteDifferences) {
  Settings settings;
  settings.views.resize(2);
  settings.views[0].name = "a";
  settings.views[1].name = "b";
  settings.tasks.emplace_back().name = "class";
  settings.joint.hidden = {2};
  Parameters arrays(Arrays{{"views/a/0/weight", matrix_of({{1, 0}, {0, 1}})},
                           {"views/b/0/weight", matrix_of({{0.5F, 0.25F}})},
                           {"tasks/class/weight", matrix_of({{1, 0, -1}, {0, 1, 0.5F}})}});
  // A row beyond the margin, one inside it, one on the wrong side, and one without a label.
  const Matrix a = matrix_of({{3, 0}, {0.2F, 0.5F}, {0.5F, -1}, {5, 5}});
  const RowStore b = sparse_copy(matrix_of({{0}, {0}, {2}, {1}}));
  const Matrix labels = matrix_of({{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}});
  Topics topics(settings, arrays, {4, {}});
  const auto hinge = [&](PlainGradient& sum) {
    ExactSum loss;
    topics.add_hinge(std::vector<Input>{{a.window(), {}}, {b.window(), {}}}, {labels.window(), {}},
                     arrays.at(LayerId::head("class"), Role::kWeight).values(), 2, sum, loss);
    return loss.value();
  };
  PlainGradient gradient;
  EXPECT_NEAR(hinge(gradient), 2 * ((1 + 0.2 - 0.5) + (1 + 1.5 + 1.75)), 1e-5);
  for (const char* view : {"a", "b"}) {
    Parameter& weight = arrays.at(LayerId::of_view(view), Role::kWeight);
    PlainGradient unused;
    const auto loss = [&] { return hinge(unused); };
    expect_gradient(weight.flat(), gradient.of(weight).window(), loss, 1e-4);
  }
}

TEST(DensityBound, ShrinksOnlyTheDirectionsThatPassIt) {
  // Stacked and scaled, the singular values are 50, 0.5 and 3.
  Parameter first("first", matrix_of({{15, 0, 0}, {0, 0.5F, 0}}));
  Parameter second("second", matrix_of({{40, 0, 0}, {0, 0, -3}}));
  const Parameter sigma_first("sigma_first", matrix_of({{2, 1}}));
  const Parameter sigma_second("sigma_second", matrix_of({{1, 1}}));
  DensityBound({{&first, &sigma_first}, {&second, &sigma_second}}, 3).enforce();
  EXPECT_NEAR(std::hypot(2 * first.values()(0, 0), second.values()(0, 0)), 0.98, 0.01);
  EXPECT_NEAR(second.values()(1, 2), -0.98, 0.01);
  EXPECT_NEAR(first.values()(1, 1), 0.5, 1e-4);
}

}  // namespace
}  // namespace manywing
