// The unit types that have a coding, against the likelihood of a tiny RBM by enumeration and quadrature.
#include "data/schema/codings.h"
#include "data/schema/gaps.h"
#include "kernels/cpu/vectors.h"
#include "models/rbm/rbm.h"
#include "models/tasks/task.h"
#include "support/helpers.h"

namespace manywing {
namespace {

constexpr float kGap = std::numeric_limits<float>::quiet_NaN();
const LayerId kLayer = LayerId::joint(0);

using Vector = std::vector<double>;
using Cells = std::span<const float>;

double cdf(double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; }

/// An RBM with two hidden units on a few rows.
class TinyRbm {
 public:
  TinyRbm(ViewType type, const UnitCoding& coding, const std::vector<std::vector<float>>& rows)
      : type_(type), cells_(matrix_of(rows)), units_(cells_.columns() / coding.columns) {
    const auto pass = [&](const UnitCoding::Visit& visit) { std::ranges::for_each(rows, visit); };
    statistics_ = coding.fit(pass, cells_.columns(), "x");
    const size_t width = units_ * coding.suffixes.size();
    Matrix values(kCopies * rows.size(), width);
    for (size_t r = 0; r < values.rows(); ++r) coding.apply(cells_.row(r % rows.size()), statistics_, values.row(r));
    data_.values = RowStore(std::move(values));
    separate_gaps(data_, {});

    Arrays arrays{{"joint/0/weight", random_matrix(width, 2, 5, 0.4F)},
                  {"joint/0/bias", random_matrix(1, 2, 2, 0.5F)},
                  {"joint/0/visible_bias", random_matrix(1, width, 3, 0.2F)}};
    // The biases miss the rows, and the first hidden unit makes up for that. So no array's gradient is small.
    for (size_t c = 0; c < width; ++c) {
      const float offset = c % 2 == 0 ? -1 : 1;
      arrays.at("joint/0/visible_bias")(0, c) -= offset;
      arrays.at("joint/0/weight")(c, 0) += offset;
    }
    if (type == ViewType::kBeta) add_bias(arrays.at("joint/0/visible_bias").window(), std::vector<float>(width, 2));
    if (type == ViewType::kOrdinal)
      arrays["joint/0/cut_points"] = random_matrix(1, statistics_.at("cuts").size(), 4, 0.5F);
    parameters_ = Parameters(arrays);
  }

  void expect_the_gradient_of_the_likelihood() {
    const auto rows = first_numbers(data_.values.rows());
    const PretrainSettings settings{.cd_steps = 15, .persistent = true, .sparsity_weight = 0};
    Rbm rbm(parameters_, kLayer, units_of(type_), {units_}, settings, {rows.size(), {}}, &statistics_);
    PlainGradient gradient;
    ExactSum error;
    rbm.sum_gradient(data_.window(), {Key(1), rows}, true, gradient, error);
    for (auto& [path, parameter] : parameters_) {
      SCOPED_TRACE(path);
      scale(gradient.of(parameter).flat(), 1 / static_cast<float>(rows.size()));
      expect_gradient(
          parameter.flat(), gradient.of(parameter).window(), [&] { return loss(); }, 0.02);
    }
  }

 private:
  static constexpr size_t kCopies = 10'000;

  double loss() const {
    double total = 0;
    for (size_t r = 0; r < cells_.rows(); ++r) {
      double all = 0;
      double observed = 0;
      for (const auto& hidden : std::vector<std::vector<float>>{{0, 0}, {0, 1}, {1, 0}, {1, 1}}) {
        Vector inputs;
        for (size_t c = 0; c < data_.values.columns(); ++c)
          inputs.push_back(array(Role::kVisibleBias)(0, c) + precise_dot(array(Role::kWeight).row(c), hidden));
        const double mass =
            std::exp(precise_dot(array(Role::kBias).flat(), hidden)) * normalizer(inputs, cells_.row(r));
        all += mass;
        observed += mass * chance(inputs, cells_.row(r));
      }
      total -= std::log(observed / all);
    }
    return total / static_cast<double>(cells_.rows());
  }

  ConstWindow array(Role role) const { return parameters_.at(kLayer, role).values(); }

  /// A missing share has no unit, but a missing answer has its utility.
  double normalizer(const Vector& inputs, Cells cells) const {
    double result = 1;
    for (size_t u = 0; u < units_; ++u) {
      if (type_ != ViewType::kBeta) result *= std::exp(inputs[u] * inputs[u] / 2);
      if (type_ == ViewType::kBeta && !std::isnan(cells[u])) result *= std::beta(1 + inputs[u], 1 + inputs[units_ + u]);
    }
    return result;
  }

  double chance(const Vector& inputs, Cells cells) const {
    if (type_ == ViewType::kRank) return chance_of_ranking(inputs, cells);
    double result = 1;
    for (size_t u = 0; u < units_; ++u) {
      if (type_ == ViewType::kInterval) {
        result *= chance_of_bounds(inputs[u], cells, u);
      } else if (std::isnan(cells[u])) {
        continue;
      } else if (type_ == ViewType::kBeta) {
        const double other = inputs[units_ + u];
        result *= std::pow(cells[u], inputs[u]) * std::pow(1 - cells[u], other) / std::beta(1 + inputs[u], 1 + other);
      } else {
        const Cells stored = array(Role::kCutPoints).flat().subspan(3 * u);
        const Vector cuts{-kInfinity, stored[0], stored[0] + std::exp(stored[1]), kInfinity};
        const auto level = static_cast<size_t>(cells[u]);
        result *= cdf(cuts[level + 1] - inputs[u]) - cdf(cuts[level] - inputs[u]);
      }
    }
    return result;
  }

  double chance_of_bounds(double mean, Cells cells, size_t u) const {
    const auto offset = [&](double bound) {
      return (bound - statistics_.at("mean")(0, u)) / statistics_.at("scale")(0, u) - mean;
    };
    const double lower = std::isnan(cells[2 * u]) ? -kInfinity : offset(cells[2 * u]);
    const double upper = std::isnan(cells[2 * u + 1]) ? kInfinity : offset(cells[2 * u + 1]);
    return lower == upper ? std::exp(-lower * lower / 2) : cdf(upper) - cdf(lower);
  }

  /// Over the utility of the first item, which every row here compares with all others that are known.
  static double chance_of_ranking(const Vector& means, Cells places) {
    double total = 0;
    for (int point = -160; point <= 160; ++point) {
      const double x = 0.05 * point;
      double density = 0.05 * std::exp(-x * x / 2) * 0.398942280401433;
      for (size_t u = 1; u < places.size(); ++u) {
        const double is_below = cdf(means[0] + x - means[u]);
        if (!std::isnan(places[u])) density *= places[u] == 0 || places[u] > places[0] ? is_below : 1 - is_below;
      }
      total += density;
    }
    return total;
  }

  ViewType type_;
  Matrix cells_;
  size_t units_;
  Arrays statistics_;
  OwnedInput data_;
  Parameters parameters_;
};

TEST(CodedUnits, OrdinalUnitsHaveTheGradientOfTheirLikelihood) {
  TinyRbm(ViewType::kOrdinal, kNormalScores, {{0, 0}, {1, 2}, {2, kGap}, {2, 1}})
      .expect_the_gradient_of_the_likelihood();
}

TEST(CodedUnits, SoDoRankUnitsWithTiesUnrankedItemsAndGaps) {
  TinyRbm(ViewType::kRank, kRankScores, {{2, 1, 3}, {1, 0, 0}, {3, 1, 1}, {2, 1, kGap}})
      .expect_the_gradient_of_the_likelihood();
}

TEST(CodedUnits, SoDoIntervalUnitsWithPointsAndOpenEnds) {
  const float open = std::numeric_limits<float>::infinity();
  TinyRbm(ViewType::kInterval, kBoundScores, {{1, 2, 5, 5}, {3, open, kGap, 9}, {-open, 0, kGap, kGap}, {4, 4, 7, 12}})
      .expect_the_gradient_of_the_likelihood();
}

TEST(CodedUnits, SoDoBetaUnits) {
  TinyRbm(ViewType::kBeta, kLogShares, {{0.1F, 0.3F}, {0.05F, 0.9F}, {0.2F, kGap}, {0.02F, 0.1F}})
      .expect_the_gradient_of_the_likelihood();
}

TEST(CodedUnits, BetaUnitsGoToTheNearestWeightsThatKeepEveryShapePositive) {
  Matrix weight = matrix_of({{-3, 2, -0.1F}, {-0.5F, 5, -0.25F}});
  std::vector<float> bias{0.05F, 0};
  kBetaUnits.constrain(weight.window(), bias, 1);
  EXPECT_THAT(values_of(weight.window()), Pointwise(FloatNear(1e-4), std::vector{-2.0, 2.0, 0.0, -0.5, 5.0, -0.25}));
  EXPECT_THAT(bias, Pointwise(FloatNear(1e-4), std::vector{1.05, 0.0}));
}

TEST(OrdinalTask, HasTheLossOfTheOrderedProbitAndItsGradient) {
  Parameters head(Arrays{{"tasks/t/weight", matrix_of({{0.5F}, {-1}})},
                         {"tasks/t/bias", matrix_of({{0.25F}})},
                         {"tasks/t/cut_points", matrix_of({{-1, 0, std::log(2.0F), 0}})}});
  TaskSettings settings;
  settings.name = "t";
  settings.type = TaskType::kOrdinal;
  const auto task = make_task({settings, head, 2, 4, {3, {}}, {}});
  Matrix embedding = matrix_of({{1, 0}, {0, -1}, {2, 2}});
  const Matrix classes = matrix_of({{1, 0, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}});
  const auto loss = [&] {
    ExactSum total;
    task->add_loss(embedding.window(), {classes.window(), {}}, total);
    return total.value();
  };
  EXPECT_NEAR(loss(), -std::log(cdf(-1.75) * (cdf(0.75) - cdf(-1.25)) * cdf(-2.75)), 1e-5);
  PlainGradient gradient;
  Matrix below(3, 2);
  task->backward(embedding.window(), gradient, below.window());
  expect_gradient(embedding.flat(), below.window(), loss);
  for (auto& [path, parameter] : head) expect_gradient(parameter.flat(), gradient.of(parameter).window(), loss);
  embedding(0, 0) = 2000;
  EXPECT_NEAR(loss() / (1001.25 * 1001.25 / 2), 1, 1e-4);
}

}  // namespace
}  // namespace manywing
