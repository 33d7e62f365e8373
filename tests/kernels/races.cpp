// Ranks, searches and learns on several threads, for ThreadSanitizer to watch.
#include <fmt/format.h>

#include "core/random.h"
#include "evaluation/retrieval.h"
#include "kernels/processor.h"
#include "optimization/learner.h"

namespace {

/// With factors and subtotals, and then with relays. One weight is updated sparsely. Returns the number of steps.
size_t learn(manywing::ConstWindow left, manywing::ConstWindow right) {
  using namespace manywing;
  Parameter weight("weight", Matrix(left.columns, right.columns));
  Parameter bias("bias", Matrix(1, right.columns));
  Parameter wide("wide", Matrix(left.columns, right.columns));
  RowStore sparse(left.columns, true);
  for (std::uint32_t r = 0; r < left.rows; ++r)
    sparse.append_entries(std::array{r, 100 * r + 9}, std::array{1.0F, 2.0F});
  const Trainable by_rows{&wide, 1, 0, 1, 3 * sparse.stored_values(), true};
  SingleProcess alone;
  size_t steps = 0;
  for (const bool in_order : {false, true}) {
    Learner learner({{&weight, 1, 0}, {&bias, 1, 0}, by_rows}, Optimizer::adamw(),
                    {.most_rows = 3 * left.rows, .in_order = in_order, .threads = 3}, alone);
    for (size_t step = 0; step < 20; ++step, ++steps) {
      learner.step({step, 1, 1}, [&](size_t /*thread*/, GradientSum& gradient) {
        gradient.add_products(weight, left, right);
        gradient.add_products(wide, sparse.window(), right);
        gradient.add_rows(bias, bias.values());
      });
    }
  }
  return steps;
}

}  // namespace

int main() {
  using namespace manywing;
  // Few directions, so that ties cross the end of the top 100.
  constexpr size_t kRows = 1500;
  Matrix points(kRows, 7);
  Matrix labels(kRows, 3);
  for (size_t r = 0; r < kRows; ++r) {
    points(r, r % 7) = 1;
    labels(r, r % 3) = 1;
  }
  const BlasThreads threads(3, 3);
  Vectors vectors(20'000);  // Most of them are read from the disk.
  vectors.append(points.window(), kRows);
  const Collection rows{vectors, labels.window()};
  const Similarity similarity(vectors);
  fmt::print("{} threads, {} queries, {} searches, {} steps\n", similarity.workers(),
             measure_retrieval(rows, rows, {}).queries,
             similarity.nearest(vectors, draw_rows(Key(0), kRows, 0), 10, true).size(),
             learn(Matrix(4, 500).window(), Matrix(4, 20).window()));
}
