#include <cmath>

#include "data/batches/statistics.h"
#include "data/batches/stream.h"
#include "data/schema/schema.h"
#include "support/helpers.h"

namespace manywing {
namespace {

using Batches = std::vector<std::vector<std::uint32_t>>;

/// The global batches of an epoch, put together from each rank's part.
Batches epoch_on(size_t ranks, size_t rows, size_t held_out, size_t batch_size, size_t epoch, size_t block_steps = 0) {
  const RowAssignment assignment(rows, held_out, batch_size, 0, ranks);
  Batches batches(assignment.steps_per_epoch());
  for (size_t rank = 0; rank < ranks; ++rank) {
    Stream stream(assignment, rank, block_steps);
    EXPECT_LE(stream.shard_rows().size(), (assignment.lanes() + ranks - 1) / ranks * stream.steps());
    for (size_t step = 0; step < stream.steps(); ++step) {
      const Batch batch = stream.batch(Key(epoch), step);
      for (size_t i = 0; i < batch.rows.size(); ++i)
        EXPECT_EQ(stream.rows_in(batch.block)[batch.places[i]], batch.rows[i]);
      batches[step].insert(batches[step].end(), batch.rows.begin(), batch.rows.end());
      if (rank + 1 == ranks) EXPECT_EQ(batch.global_rows, batches[step].size());
    }
  }
  return batches;
}

TEST(Stream, InBlocksEveryRowComesOnceOnAnyRanksAndEachEpochHasAnotherOrder) {
  for (const size_t block_steps : {1, 4, 32, 33, 99}) {
    const Batches alone = epoch_on(1, 257, 31, 7, 0, block_steps);
    for (const size_t ranks : {2, 5, 9}) EXPECT_EQ(epoch_on(ranks, 257, 31, 7, 0, block_steps), alone);
    EXPECT_NE(epoch_on(1, 257, 31, 7, 1, block_steps), alone);
    std::vector<std::uint32_t> seen;
    for (const auto& batch : alone) seen.insert(seen.end(), batch.begin(), batch.end());
    std::ranges::sort(seen);
    EXPECT_EQ(seen, RowAssignment(257, 31, 7, 0, 1).rows_for(RowAssignment::Use::kTraining));
  }
}

TEST(Stream, AnyNumberOfRanksSeesTheSameBatchesAndEveryRowOnce) {
  for (const auto& [rows, held_out, batch_size] :
       {std::tuple(5, 0, 2), {3, 0, 100}, {13, 0, 10}, {1000, 100, 100}, {257, 31, 7}, {9, 1, 1}}) {
    const Batches alone = epoch_on(1, rows, held_out, batch_size, 0);
    for (const size_t ranks : {2, 3, 4, 7}) EXPECT_EQ(epoch_on(ranks, rows, held_out, batch_size, 0), alone);
    std::vector<std::uint32_t> seen =
        RowAssignment(rows, held_out, batch_size, 0, 1).rows_for(RowAssignment::Use::kValidation);
    EXPECT_EQ(seen.size(), held_out);
    for (const auto& batch : alone) seen.insert(seen.end(), batch.begin(), batch.end());
    std::ranges::sort(seen);
    EXPECT_EQ(seen, first_numbers(rows));
  }
}

TEST(Stream, EpochsDifferAndASortedFileIsMixed) {
  const Batches first = epoch_on(1, 1000, 0, 100, 0);
  EXPECT_NE(first, epoch_on(1, 1000, 0, 100, 1));
  for (const auto& batch : first) EXPECT_NEAR(std::ranges::count_if(batch, [](auto row) { return row < 500; }), 50, 20);
}

TEST(Statistics, AreExactForAConstantColumnAndSkipAbsentRows) {
  const Matrix values = matrix_of({{0.1F, 1e6F + 1, 0}, {0.1F, 1e6F + 3, -4}, {9, 9, 9}});
  const std::vector<float> present{1, 1, 0};
  SingleProcess alone;
  for (const RowStore& rows : {RowStore(values), sparse_copy(values)}) {
    const ColumnStatistics statistics = column_statistics(Input{rows.window(), present}, alone);
    EXPECT_THAT(statistics.mean, ElementsAre(0.1F, 1e6 + 2, -2));
    EXPECT_THAT(statistics.deviation, ElementsAre(0, 1, 2));
  }
}

std::vector<float> transformed(const Matrix& values, const Words& names) {
  SingleProcess alone;
  OwnedInput field{RowStore(values), {}};
  for (Transform step : plan_encoding("views.x", {"x", "x", names, ""}, "real", Domain::kReal).transforms) {
    if (step.type->fit != nullptr) step.statistics = step.type->fit(field.window(), alone);
    Transformer({&step, 1}).apply(field);
  }
  return values_of(field.values.window().dense());
}

TEST(Transforms, GiveTheValuesWorkedOutOnPaper) {
  EXPECT_THAT(transformed(matrix_of({{0, 1, 3, 4, 100}}), {"log1p", "round"}), ElementsAre(0, 1, 1, 2, 5));
  EXPECT_THAT(transformed(matrix_of({{9, 16}, {0, 0}}), {"sqrt", "unit"}), ElementsAre(0.6F, 0.8F, 0, 0));
  EXPECT_THAT(transformed(matrix_of({{5, 1}, {5, 7}}), {"standardize"}), ElementsAre(0, -1, 0, 1));
  EXPECT_THAT(transformed(matrix_of({{-1, 0, 0.1F, 7}}), {"binarize", "balance"}), ElementsAre(0, 0, 0.5, 0.5));
}

TEST(Transforms, ThatCannotSuitTheTypeAreRefusedBeforeAnyDataIsRead) {
  const auto refusal = [](const Words& names, Domain domain) {
    return refusal_of([&] { plan_encoding("views.x", {"x", "x", names, ""}, "some", domain); });
  };
  EXPECT_THAT(refusal({"standardize"}, Domain::kCount), HasSubstr("negative values"));
  EXPECT_THAT(refusal({"standardize", "log1p"}, Domain::kReal), HasSubstr("Put it first"));
  EXPECT_THAT(refusal({"unit"}, Domain::kClass), HasSubstr("must be empty"));
  EXPECT_THAT(refusal({"standardise"}, Domain::kReal), HasSubstr("Did you mean \"standardize\"?"));
}

}  // namespace
}  // namespace manywing
