#include <cmath>

#include "models/task.h"
#include "support/helpers.h"

namespace manywing {
namespace {

double loss(const TaskType& type, std::vector<float> scores, const std::vector<float>& target) {
  TaskScratch scratch(scores.size());
  return type.loss(scores, target, scratch);
}

/// Scores whose softmax weights are 1, 2, 3 and 4.
const std::vector<float> kScores{0, std::log(2.0F), std::log(3.0F), std::log(4.0F)};

TEST(Tasks, EachLossHasTheValueWorkedOutOnPaper) {
  EXPECT_NEAR(loss(kRegressionTask, {1, 2}, {4, 6}), 12.5, 1e-6);
  EXPECT_NEAR(loss(kLogisticTask, kScores, {1, 0, 1, 0}), -std::log(1.0 / 2 * 1.0 / 3 * 3.0 / 4 * 1.0 / 5), 1e-5);
  EXPECT_NEAR(loss(kPoissonTask, kScores, {5, 0, 2, 0}), 10 - 2 * std::log(3), 1e-5);
  EXPECT_NEAR(loss(kMulticlassTask, kScores, {0, 0, 1, 0}), -std::log(0.3), 1e-5);
  EXPECT_NEAR(loss(kMultilabelTask, kScores, {1, 0, 1, 0}), -std::log(0.1 * 0.3), 1e-5);
  EXPECT_EQ(loss(kMultilabelTask, kScores, {0, 0, 0, 0}), 0);
}

TEST(Ranking, APlaceCompetesWithTheLabelsThatEarlierPlacesLeft) {
  EXPECT_NEAR(loss(kRankingTask, kScores, {2, 4, 1, 3}), -std::log(3.0 / 10 * 1.0 / 7 * 4.0 / 6), 1e-5);
  EXPECT_NEAR(loss(kRankingTask, kScores, {2, 0, 1, 0}), -std::log(3.0 / 10 * 1.0 / 7), 1e-5);
  EXPECT_NEAR(loss(kRankingTask, kScores, {5, 5, 1, 0}), -std::log(3.0 / 10 * 1.0 / 7 * 2.0 / 7), 1e-5);
  EXPECT_EQ(loss(kRankingTask, kScores, {0, 0, 0, 0}), 0);
}

TEST(Ranking, UnorderedTagsGiveTheMultilabelLoss) {
  EXPECT_NEAR(loss(kRankingTask, kScores, {1, 0, 1, 1}), loss(kMultilabelTask, kScores, {1, 0, 1, 1}), 1e-5);
}

TEST(Ranking, StaysExactWhenScoresAreFarApart) {
  EXPECT_NEAR(loss(kRankingTask, {300, 0, 0}, {1, 2, 0}), std::log(2), 1e-6);
}

TEST(Tasks, EachGradientMatchesFiniteDifferences) {
  const std::vector<std::pair<const TaskType*, std::vector<float>>> cases{
      {&kRegressionTask, {0.5, -2, 0, 1, 3}}, {&kLogisticTask, {1, 0, 0, 1, 1}},   {&kPoissonTask, {3, 0, 1, 0, 7}},
      {&kMulticlassTask, {0, 0, 1, 0, 0}},    {&kMultilabelTask, {1, 0, 1, 1, 0}}, {&kRankingTask, {3, 1, 5, 2, 4}},
      {&kRankingTask, {0, 2, 0, 1, 0}},       {&kRankingTask, {2, 1, 2, 0, 4}}};
  for (const auto& one : cases) {
    SCOPED_TRACE(one.first->name);
    Matrix scores = random_matrix(1, 5, 1);
    Matrix gradient = scores;
    TaskScratch scratch(5);
    one.first->loss(gradient.flat(), one.second, scratch);
    expect_gradient(
        scores, gradient.window(), [&] { return loss(*one.first, values_of(scores.window()), one.second); }, 3e-4);
  }
}

}  // namespace
}  // namespace manywing
