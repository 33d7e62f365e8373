#include "models/tasks/decision.h"

#include "evaluation/tally.h"
#include "support/helpers.h"

namespace manywing {
namespace {

Matrix fitted_predictions(const Matrix& probabilities, const Matrix& labels, double cell_weight = 0,
                          const std::vector<float>& label_factors = {}) {
  const Threshold threshold =
      fit_threshold(probabilities.window(), labels.window(), cell_weight, {.label_factors = label_factors});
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

TEST(Threshold, WithAWeightOnTheCellsDoesNotBuyOneHitWithManyWrongLabels) {
  // Giving the second label to all five rows raises macro F1 by 1/6, and gets 3/10 more of the cells wrong.
  const Matrix probabilities = matrix_of({{0.8F, 0.2F}, {0.8F, 0.2F}, {0.8F, 0.2F}, {0.8F, 0.2F}, {0.8F, 0.2F}});
  const Matrix labels = matrix_of({{1, 1}, {1, 0}, {1, 0}, {1, 0}, {1, 0}});
  EXPECT_EQ(fitted_predictions(probabilities, labels)(4, 1), 1);
  EXPECT_EQ(fitted_predictions(probabilities, labels, 1), matrix_of({{1, 0}, {1, 0}, {1, 0}, {1, 0}, {1, 0}}));
}

TEST(Threshold, WithAFactorForEachLabelGivesARareOneThatIsLessProbableThanAWrongOne) {
  const Matrix probabilities = matrix_of({{0.6F, 0.3F, 0.1F}, {0.49F, 0.5F, 0.01F}});
  const Matrix labels = matrix_of({{1, 0, 1}, {1, 1, 0}});
  EXPECT_NE(fitted_predictions(probabilities, labels), labels);
  EXPECT_EQ(fitted_predictions(probabilities, labels, 0, {1, 1, 0.1F}), labels);
}

TEST(RankingTally, ComparesOnlyThePairsThatTheTargetOrders) {
  const auto tally = make_tally({Outcome::kRanking, 4});
  const std::vector<float> prediction{1, 2, 3, 4};
  // Ordered pairs: 0>1, 0>3 and 2>3 agree; 2>1 does not. The tie and the two unranked labels give none.
  tally->add({}, prediction, std::vector<float>{1, 0, 1, 0});
  tally->add({}, prediction, std::vector<float>{0, 0, 0, 0});
  EXPECT_EQ(tally->figures(), (Figures{{"kendall_tau", 0.5}, {"top1_accuracy", 1}}));
}

}  // namespace
}  // namespace manywing
