#include "models/tasks/task.h"

#include <cmath>

#include "support/helpers.h"

namespace manywing {
namespace {

/// Of one row, through a head that passes its embedding on as the scores. `gradient` gets that of the scores.
double loss(TaskType type, std::vector<float> scores, std::vector<float> target, Matrix* gradient = nullptr) {
  const size_t outputs = scores.size();
  Matrix identity(outputs, outputs);
  for (size_t i = 0; i < outputs; ++i) identity(i, i) = 1;
  const Parameters head(Arrays{{"tasks/t/weight", identity}, {"tasks/t/bias", Matrix(1, outputs)}});
  TaskSettings settings;
  settings.name = "t";
  settings.type = type;
  const auto task = make_task({settings, head, outputs, outputs, {1, {}}, {}});
  ExactSum total;
  task->add_loss(as_row(std::span(scores)), {as_row(std::span(target)), {}}, total);
  PlainGradient unused;
  if (gradient != nullptr) task->backward(as_row(std::span(scores)), unused, gradient->window());
  return total.value();
}

/// Scores whose softmax weights are 1, 2, 3 and 4.
const std::vector<float> kScores{0, std::log(2.0F), std::log(3.0F), std::log(4.0F)};

TEST(Tasks, EachLossHasTheValueWorkedOutOnPaper) {
  EXPECT_NEAR(loss(TaskType::kRegression, {1, 2}, {4, 6}), 12.5, 1e-6);
  EXPECT_NEAR(loss(TaskType::kLogistic, kScores, {1, 0, 1, 0}), -std::log(1.0 / 2 * 1.0 / 3 * 3.0 / 4 * 1.0 / 5), 1e-5);
  EXPECT_NEAR(loss(TaskType::kPoisson, kScores, {5, 0, 2, 0}), 10 - 2 * std::log(3), 1e-5);
  EXPECT_NEAR(loss(TaskType::kMulticlass, kScores, {0, 0, 1, 0}), -std::log(0.3), 1e-5);
  EXPECT_NEAR(loss(TaskType::kMultilabel, kScores, {1, 0, 1, 0}), -std::log(0.1 * 0.3), 1e-5);
  EXPECT_EQ(loss(TaskType::kMultilabel, kScores, {0, 0, 0, 0}), 0);
}

TEST(Ranking, APlaceCompetesWithTheLabelsThatEarlierPlacesLeft) {
  EXPECT_NEAR(loss(TaskType::kRanking, kScores, {2, 4, 1, 3}), -std::log(3.0 / 10 * 1.0 / 7 * 4.0 / 6), 1e-5);
  EXPECT_NEAR(loss(TaskType::kRanking, kScores, {2, 0, 1, 0}), -std::log(3.0 / 10 * 1.0 / 7), 1e-5);
  EXPECT_NEAR(loss(TaskType::kRanking, kScores, {5, 5, 1, 0}), -std::log(3.0 / 10 * 1.0 / 7 * 2.0 / 7), 1e-5);
  EXPECT_EQ(loss(TaskType::kRanking, kScores, {0, 0, 0, 0}), 0);
}

TEST(Ranking, UnorderedTagsGiveTheMultilabelLoss) {
  EXPECT_NEAR(loss(TaskType::kRanking, kScores, {1, 0, 1, 1}), loss(TaskType::kMultilabel, kScores, {1, 0, 1, 1}),
              1e-5);
}

TEST(Ranking, StaysExactWhenScoresAreFarApart) {
  EXPECT_NEAR(loss(TaskType::kRanking, {300, 0, 0}, {1, 2, 0}), std::log(2), 1e-6);
}

TEST(Tasks, EachGradientMatchesFiniteDifferences) {
  const std::vector<std::pair<TaskType, std::vector<float>>> cases{
      {TaskType::kRegression, {0.5, -2, 0, 1, 3}}, {TaskType::kLogistic, {1, 0, 0, 1, 1}},
      {TaskType::kPoisson, {3, 0, 1, 0, 7}},       {TaskType::kMulticlass, {0, 0, 1, 0, 0}},
      {TaskType::kMultilabel, {1, 0, 1, 1, 0}},    {TaskType::kRanking, {3, 1, 5, 2, 4}},
      {TaskType::kRanking, {0, 2, 0, 1, 0}},       {TaskType::kRanking, {2, 1, 2, 0, 4}}};
  for (const auto& one : cases) {
    SCOPED_TRACE(name_of(one.first));
    Matrix scores = random_matrix(1, 5, 1);
    Matrix gradient(1, 5);
    loss(one.first, values_of(scores.window()), one.second, &gradient);
    const auto loss_now = [&] { return loss(one.first, values_of(scores.window()), one.second); };
    expect_gradient(scores.flat(), gradient.window(), loss_now, 3e-4);
  }
}

/// The loss of some rows with their weights, and then the gradient of each row's embedding.
std::vector<double> loss_and_gradient(TaskType type, const std::vector<size_t>& rows, std::vector<float> weights) {
  constexpr size_t kOutputs = 3;
  const Matrix all = random_matrix(kOutputs, kOutputs, 1);
  Matrix embedding(0, kOutputs);
  Matrix target(rows.size(), kOutputs);
  for (size_t r = 0; r < rows.size(); ++r) {
    embedding.append_rows(all.window().slice_rows(rows[r], 1));
    target(r, rows[r]) = 1;
  }
  const Parameters head(
      Arrays{{"tasks/t/weight", random_matrix(kOutputs, kOutputs, 2)}, {"tasks/t/bias", Matrix(1, kOutputs)}});
  TaskSettings settings;
  settings.name = "t";
  settings.type = type;
  const auto task = make_task({settings, head, kOutputs, kOutputs, {rows.size(), {}}, {}});
  ExactSum total;
  task->add_loss(embedding.window(), {target.window(), weights}, total);
  PlainGradient unused;
  Matrix gradient(rows.size(), kOutputs);
  task->backward(embedding.window(), unused, gradient.window());
  std::vector<double> result(1 + all.size());
  result[0] = total.value();
  for (size_t i = 0; i < gradient.size(); ++i)
    result[1 + rows[i / kOutputs] * kOutputs + i % kOutputs] += gradient.flat()[i];
  return result;
}

TEST(Tasks, WholeWeightsGiveTheLossAndTheGradientOfRepeatedRows) {
  for (const TaskType type : {TaskType::kRegression, TaskType::kLogistic, TaskType::kPoisson, TaskType::kMulticlass,
                              TaskType::kMultilabel, TaskType::kRanking, TaskType::kMaxMargin}) {
    SCOPED_TRACE(name_of(type));
    EXPECT_THAT(loss_and_gradient(type, {0, 1, 2}, {3, 0, 2}),
                ::testing::Pointwise(::testing::DoubleNear(1e-4), loss_and_gradient(type, {0, 0, 0, 2, 2}, {})));
  }
}

}  // namespace
}  // namespace manywing
