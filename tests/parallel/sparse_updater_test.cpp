#include <cmath>

#include "kernels/cpu/vectors.h"
#include "optimization/learner.h"
#include "parallel/mpi/collective.h"
#include "support/helpers.h"

namespace manywing {
namespace {

constexpr size_t kRows = 12;

/// Makes a step for each of the `inputs` [kRows x 40], whose rows the ranks and their threads share.
Matrix learn(const std::vector<Matrix>& inputs, Optimizer optimizer, bool sparsely, Cooperation cooperation,
             Collective& ranks, size_t steps_before = 0) {
  Parameter weight("weight", random_matrix(40, 19, 1));
  Parameter bias("bias", Matrix(1, 19));
  cooperation.most_rows = kRows;
  {
    Learner learner({{&weight, 0.01F, 0.5F, 1, kRows * 40, sparsely}, {&bias, 0.01F, 0}}, optimizer, cooperation,
                    ranks);
    if (sparsely) fill(learner.state().at("last_step/weight"), static_cast<float>(steps_before));
    const size_t members = ranks.size() * learner.crew().size();
    for (size_t step = 0; step < inputs.size(); ++step) {
      const RowStore left = sparse_copy(inputs[step]);
      const Matrix right = random_matrix(kRows, 19, 10 + step);
      learner.step({steps_before + step, 0, kRows}, [&](size_t thread, GradientSum& gradient) {
        const size_t member = ranks.rank() * learner.crew().size() + thread;
        const size_t first = member * kRows / members;
        const size_t count = (member + 1) * kRows / members - first;
        gradient.add_products(weight, left.window().slice(first, count), right.window().slice_rows(first, count));
        gradient.add_rows(bias, right.window().slice_rows(first, count));
      });
    }
  }
  return Matrix(weight.values());
}

std::vector<Matrix> batches(size_t count, float filled) {
  std::vector<Matrix> all;
  for (size_t step = 0; step < count; ++step) all.push_back(random_counts(kRows, 40, step, 3, filled));
  return all;
}

TEST(SparseUpdates, AreTheDenseOnesWhereEveryBatchHasEveryColumn) {
  SingleProcess alone;
  for (const Optimizer optimizer : {Optimizer::adamw(), Optimizer::sgd(0.9), Optimizer::sgd(0)}) {
    // A float cannot hold every step of a very long stage.
    for (const size_t before : {0, 1 << 25}) {
      const Matrix dense = learn(batches(5, 0.9F), optimizer, false, {}, alone, before);
      const Matrix sparse = learn(batches(5, 0.9F), optimizer, true, {}, alone, before);
      EXPECT_THAT(values_of(sparse.window()), Pointwise(FloatNear(1e-6), values_of(dense.window())));
    }
  }
}

TEST(SparseUpdates, MoveARareRowAsFarAsDenseOnesDoInTheEndAndAnUnseenRowNotAtAll) {
  SingleProcess alone;
  // Column 0 occurs once. The tiny value later makes a sparse update catch up with the weight decay.
  std::vector<Matrix> inputs(400, Matrix(kRows, 40));
  inputs[300](0, 0) = 1;
  inputs.back()(0, 0) = 1e-9F;
  const Matrix start = random_matrix(40, 19, 1);
  for (const Optimizer optimizer : {Optimizer::adamw(), Optimizer::sgd(0)}) {
    const Matrix dense = learn(inputs, optimizer, false, {}, alone);
    const Matrix sparse = learn(inputs, optimizer, true, {}, alone);
    // Adam moves it by 0.16, and the decay leaves 0.13 of its start.
    EXPECT_THAT(values_of(sparse.top(1)), Pointwise(FloatNear(0.007), values_of(dense.top(1))));
    EXPECT_EQ(values_of(sparse.window().slice_rows(1, 39)), values_of(start.window().slice_rows(1, 39)));
  }
}

TEST(SparseUpdates, GiveTheSameBitsHoweverTheRowsAreShared) {
  SingleProcess alone;
  MpiCollective ranks(MPI_COMM_WORLD);
  const Matrix expected = learn(batches(6, 0.05F), Optimizer::adamw(), true, {}, alone);
  for (const bool in_order : {false, true}) {
    for (const bool shares : {false, true}) {
      const Cooperation cooperation{.in_order = in_order, .share_memory = shares, .threads = 2};
      EXPECT_TRUE(learn(batches(6, 0.05F), Optimizer::adamw(), true, cooperation, ranks) == expected);
    }
  }
}

}  // namespace
}  // namespace manywing
