#include "kernels/vectors.h"
#include "manywing/train.h"
#include "parallel/mpi_collective.h"
#include "support/small_job.h"

namespace manywing {
namespace {

/// Whether the sums are in order, and whether the ranks share memory. Together they choose the reducer.
class EachReducer : public ::testing::TestWithParam<std::tuple<bool, bool>> {
 protected:
  MpiCollective ranks{MPI_COMM_WORLD};
  const bool in_order = std::get<0>(GetParam());
  const bool shares = std::get<1>(GetParam());
};

TEST_P(EachReducer, AStepMovesEveryRanksWeightsByTheMeanOverTheRowsOfAllRanks) {
  // Rank r has 3 r rows, so the root has none. The weight is larger than one block of a team's reducer.
  const auto left_of = [](size_t rank) { return random_counts(3 * rank, 450, rank, 3); };
  const auto right_of = [](size_t rank) { return random_matrix(3 * rank, 390, 10 + rank); };
  Parameter weight("weight", Matrix(450, 390));
  Parameter bias("bias", Matrix(1, 390));
  const auto add = [&](size_t rank, GradientSum& gradient) {
    gradient.add_products(weight, left_of(rank).window(), right_of(rank).window());
    gradient.add_products(weight, sparse_copy(left_of(rank)).window(), right_of(rank).window());
    gradient.add_rows(bias, right_of(rank).window());
  };
  PlainGradient expected;
  for (size_t rank = 0; rank < ranks.size(); ++rank) add(rank, expected);

  const size_t all_rows = 3 * ranks.size() * (ranks.size() - 1) / 2;
  Learner learner({{&weight, 0.5F, 0}, {&bias, 0.5F, 0}}, Optimizer::sgd(0), {3 * ranks.size(), in_order, shares},
                  ranks);
  learner.step({0, 3 * ranks.rank(), all_rows}, [&](GradientSum& gradient) { add(ranks.rank(), gradient); });
  for (const Parameter* parameter : {&weight, &bias}) {
    scale(expected.of(*parameter).flat(), -0.5F / static_cast<float>(all_rows));
    EXPECT_THAT(values_of(parameter->values()),
                Pointwise(FloatNear(1e-5), values_of(expected.of(*parameter).window())));
  }
}

const std::string kModel = R"(
views.real = {type = "real", hidden = [4, 3]}
views.tags = {type = "binary", hidden = [3]}
tasks.class.type = "multiclass"
)";

TEST_P(EachReducer, NoStepAllocates) {
  const std::string settings = fmt::format("reproducible = {}\nparallel.shared_memory = {}\n", in_order, shares);
  for (const char* more : {"tasks.flags.type = 'neighbours'", "tasks.agree.type = 'agreement'",
                           "finetune.optimizer = 'cg'", "model = 'mmtwh'"}) {
    SCOPED_TRACE(more);
    SmallJob(settings + kModel + more, 0.1F, ranks).expect_steps_allocate_nothing();
  }
}

INSTANTIATE_TEST_SUITE_P(Ranks, EachReducer, ::testing::Combine(::testing::Bool(), ::testing::Bool()));

TEST(Fit, GivesEveryRankTheModelOfOneProcessAlone) {
  Data data;
  data.add("real", values_of(random_matrix(80, 3, 1).window()), 3);
  data.add("tags", values_of(random_counts(80, 9, 2, 1).window()), 9);
  data.add("class", values_of(random_counts(80, 1, 3, 2).window()), 1);
  const Config config{
      kModel, {}, {"reproducible=true", "pretrain.epochs=2", "finetune.epochs=9", "tasks.tags.type=multilabel"}};
  const Model together = fit(config, data, {}, MPI_COMM_WORLD);
  const Model alone = fit(config, data);
  EXPECT_EQ(together.embed(data), alone.embed(data));
  EXPECT_EQ(together.predict(data, "tags").values, alone.predict(data, "tags").values);
}

TEST(Fit, RefusesRanksThatEachBringTheirOwnRows) {
  const size_t rank = MpiCollective(MPI_COMM_WORLD).rank();
  for (const size_t rows : {size_t{40}, 40 + rank}) {
    const Data data = Data().add("real", values_of(random_matrix(rows, 3, rank).window()), 3);
    EXPECT_THAT(refusal_of([&] {
                  fit({"views.real.type = 'real'", {}, {}}, data, {}, MPI_COMM_WORLD);
                }),
                HasSubstr("Rank 1 has other data than rank 0"));
  }
}

}  // namespace
}  // namespace manywing
