#include "evaluation/decision.h"

#include "evaluation/tally.h"
#include "support/helpers.h"

namespace manywing {
namespace {

Matrix fitted_predictions(const Matrix& probabilities, const Matrix& labels) {
  const Threshold threshold = fit_threshold(probabilities.window(), labels.window());
  Matrix predictions(labels.rows(), labels.columns());
  for (size_t r = 0; r < labels.rows(); ++r)
    decide(Outcome::kLabelSet, probabilities.row(r), threshold, predictions.row(r));
  return predictions;
}

TEST(Threshold, FollowsTheRowsBestLabelWhereNoFixedOneWouldDo) {
  const Matrix labels = matrix_of({{1, 0, 0}, {1, 1, 1}});
  EXPECT_EQ(fitted_predictions(matrix_of({{0.6F, 0.4F, 0}, {0.34F, 0.33F, 0.33F}}), labels), labels);
}

TEST(Threshold, IsFixedWhereSomeRowsHaveNoLabel) {
  const Matrix labels = matrix_of({{1, 0, 0}, {0, 0, 0}, {0, 1, 1}});
  EXPECT_EQ(fitted_predictions(matrix_of({{0.9F, 0.1F, 0}, {0.34F, 0.33F, 0.33F}, {0, 0.6F, 0.4F}}), labels), labels);
}

TEST(RankingTally, ComparesOnlyThePairsThatTheTargetOrders) {
  const auto tally = make_tally(Outcome::kRanking, 4);
  const std::vector<float> prediction{1, 2, 3, 4};
  // Ordered pairs: 0>1, 0>3 and 2>3 agree; 2>1 does not. The tie and the two unranked labels give none.
  tally->add({}, prediction, std::vector<float>{1, 0, 1, 0});
  tally->add({}, prediction, std::vector<float>{0, 0, 0, 0});
  EXPECT_EQ(tally->figures(), (Figures{{"kendall_tau", 0.5}, {"top1_accuracy", 1}}));
}

}  // namespace
}  // namespace manywing
