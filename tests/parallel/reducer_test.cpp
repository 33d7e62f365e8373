#include "kernels/cpu/vectors.h"
#include "manywing/train.h"
#include "parallel/mpi/collective.h"
#include "support/small_job.h"

namespace manywing {
namespace {

/// Whether the sums are in order, whether the ranks share memory, and each rank's threads. They choose the reducer.
class EachReducer : public ::testing::TestWithParam<std::tuple<bool, bool, size_t>> {
 protected:
  MpiCollective ranks{MPI_COMM_WORLD};
  const bool in_order = std::get<0>(GetParam());
  const bool shares = std::get<1>(GetParam());
  const size_t threads = std::get<2>(GetParam());
};

TEST_P(EachReducer, AStepMovesEveryRanksWeightsByTheMeanOverTheRowsOfAllRanksAndThreads) {
  // Both weights have several blocks. One is narrower than a thread's rows, and so is not handed over as factors.
  Parameter wide("wide", Matrix(450, 390));
  Parameter narrow("narrow", Matrix(450, 2));
  Parameter bias("bias", Matrix(1, 390));
  // Member m has 3 m rows, so the first has none.
  const auto add = [&](size_t member, GradientSum& gradient) {
    const Matrix left = random_counts(3 * member, 450, member, 3);
    const Matrix right = random_counts(3 * member, 390, 10 + member, 3);
    for (const Parameter* weight : {&wide, &narrow}) {
      const ConstWindow part = right.window().slice_columns(0, weight->columns());
      gradient.add_products(*weight, sparse_copy(left).window(), part);
      gradient.add_products(*weight, left.window(), part);
      gradient.add_products(*weight, sparse_copy(left).window(), part);
    }
    gradient.add_rows(bias, right.window());
  };
  for (const Engine engine : {Engine::kTiles, Engine::kBlas, Engine::kEmulatedBfloat16}) {
    for (Parameter* parameter : {&wide, &narrow, &bias}) fill(parameter->values(), 0);
    Learner learner({{&wide, 0.5F, 0}, {&narrow, 0.5F, 0}, {&bias, 0.5F, 0}}, Optimizer::sgd(0),
                    {3 * ranks.size() * threads * threads, in_order, shares, false, threads, engine}, ranks);
    const size_t own_threads = learner.crew().size();
    PlainGradient expected;
    for (size_t member = 0; member < ranks.size() * own_threads; ++member) add(member, expected);
    for (size_t step = 0; step < 2; ++step) {
      learner.step({step, 0, 4},
                   [&](size_t thread, GradientSum& gradient) { add(ranks.rank() * own_threads + thread, gradient); });
    }
    for (const Parameter* parameter : {&wide, &narrow, &bias}) {
      scale(expected.of(*parameter).flat(), 2 * -0.5F / 4);
      EXPECT_TRUE(Matrix(parameter->values()) == expected.of(*parameter)) << parameter->path();
    }
  }
}

TEST(Wire, InBfloat16AllCopiesGetTheSameSumWithinTwoRoundings) {
  MpiCollective ranks{MPI_COMM_WORLD};
  Parameter weight("weight", Matrix(900, 390));
  const auto add = [&](size_t rank, GradientSum& gradient) {
    gradient.add_products(weight, random_counts(40, 900, rank, 30).window(),
                          random_counts(40, 390, 9 + rank, 30).window());
  };
  PlainGradient exact;
  for (size_t rank = 0; rank < ranks.size(); ++rank) add(rank, exact);
  for (const bool adjusts : {false, true}) {
    fill(weight.values(), 0);
    Learner learner({{&weight, 1, 0}}, Optimizer::sgd(0), {.most_rows = 40, .wire = Precision::kBfloat16}, ranks);
    const auto add_own = [&](size_t /*thread*/, GradientSum& gradient) { add(ranks.rank(), gradient); };
    adjusts ? learner.step({0, 1, 1}, add_own, [](Gradient /*sum*/, size_t /*rows*/) {})
            : learner.step({0, 1, 1}, add_own);
    Matrix roots(weight.values());
    ranks.broadcast_values(roots.flat());
    EXPECT_TRUE(roots == Matrix(weight.values()));
    double worst = 0;
    double bias = 0;
    for (size_t i = 0; i < roots.size(); ++i) {
      const double error = -roots.flat()[i] / exact.of(weight).flat()[i] - 1;
      worst = std::max(worst, std::abs(error));
      bias += error / static_cast<double>(roots.size());
    }
    EXPECT_LE(worst, 2.0 / 256);
    EXPECT_EQ(worst > 1.0 / 1024, ranks.size() > 1);
    EXPECT_LT(std::abs(bias), 5e-5);
  }
}

TEST(Averages, AnOuterMomentumCarriesTheMeanChangeOfEachRoundOn) {
  MpiCollective ranks{MPI_COMM_WORLD};
  if (ranks.size() == 1) GTEST_SKIP();
  Parameter bias("bias", Matrix(1, 1));
  Learner learner({{&bias, 1, 0}}, Optimizer::sgd(0), {.most_rows = 1, .apart = true, .outer_momentum = 0.5F}, ranks);
  // The mean over the ranks is -1, so a round of two steps moves the mean of the copies by 2.
  Matrix slope(1, 1);
  slope(0, 0) = static_cast<float>(ranks.size()) - 2 * static_cast<float>(ranks.rank() + 1);
  size_t number = 0;
  for (const float expected : {2 + 0.5F * 2, 3 + 2 + 0.5F * 3}) {
    for (const bool ends_round : {false, true}) {
      learner.step({.number = number++, .own_rows = 1, .all_rows = ranks.size(), .ends_round = ends_round},
                   [&](size_t /*thread*/, GradientSum& gradient) { gradient.add_rows(bias, slope.window()); });
    }
    EXPECT_NEAR(bias.flat()[0], expected, 1e-5);
  }
}

const std::string kModel = R"(
views.real = {type = "real", hidden = [4, 3]}
views.tags = {type = "binary", hidden = [3]}
tasks.class.type = "multiclass"
)";

TEST_P(EachReducer, NoStepAllocates) {
  const std::string settings =
      fmt::format("reproducible = {}\nparallel.shared_memory = {}\nthreads = {}\n", in_order, shares, threads);
  for (const char* more : {"tasks.flags.type = 'neighbours'", "tasks.agree.type = 'agreement'",
                           "finetune.optimizer = 'cg'", "model = 'mmtwh'"}) {
    SCOPED_TRACE(more);
    SmallJob(settings + kModel + more, 0.1F, ranks).expect_steps_allocate_nothing();
  }
}

INSTANTIATE_TEST_SUITE_P(Ranks, EachReducer,
                         ::testing::Combine(::testing::Bool(), ::testing::Bool(), ::testing::Values(1, 2)));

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
