#include "evaluation/retrieval.h"

#include <cmath>
#include <numbers>

#include "kernels/cpu/vectors.h"
#include "kernels/engine_choice.h"
#include "kernels/processor.h"
#include "support/helpers.h"

namespace manywing {
namespace {

QueryScores score(const std::vector<float>& cosines, const std::vector<std::uint32_t>& relevant, size_t k) {
  Marks marks(cosines.size());
  for (size_t i = 0; i < cosines.size(); ++i) {
    if (relevant[i] != 0) marks.set(i);
  }
  return score_ranked_list(Ranker().rank(cosines, marks), cosines.size(), k, k);
}

TEST(RankedList, GivesTheValuesWorkedOutOnPaper) {
  const QueryScores scores = score({0.9F, 0.5F, 0.1F, 0, -0.1F, -0.7F}, {1, 0, 1, 0, 1, 1}, 3);
  EXPECT_NEAR(scores.mean_precision, 13.0 / 18, 1e-12);
  EXPECT_NEAR(scores.top_average_precision, 5.0 / 6, 1e-12);
  EXPECT_NEAR(scores.average_precision, (1 + 2.0 / 3 + 3.0 / 5 + 4.0 / 6) / 4, 1e-12);
  EXPECT_NEAR(scores.ndcg, 1.5 / (1.5 + 1 / std::log2(3)), 1e-12);
  EXPECT_NEAR(scores.precision_at_recall[4], 1, 1e-12);
  EXPECT_NEAR(scores.precision_at_recall[5], 2.0 / 3, 1e-12);
  EXPECT_NEAR(scores.precision_at_recall[14], 3.0 / 5, 1e-12);
}

TEST(RankedList, TiesScoreTheMeanOverAllTheirOrders) {
  for (size_t k = 1; k <= 7; ++k) {
    std::vector<std::uint32_t> relevant{0, 0, 0, 1, 1, 1, 1};
    const QueryScores tied = score({1, 0.0F, -0.0F, 0, 0, 0, -1}, relevant, k);
    QueryScores mean;
    do {
      mean.add(score({0.7F, 0.6F, 0.5F, 0.4F, 0.3F, 0.2F, 0.1F}, relevant, k), 0.1);
    } while (std::next_permutation(relevant.begin() + 1, relevant.end() - 1));
    EXPECT_NEAR(tied.mean_precision, mean.mean_precision, 1e-9);
    EXPECT_NEAR(tied.ndcg, mean.ndcg, 1e-9);
    EXPECT_NEAR(tied.top_average_precision, mean.top_average_precision, 1e-9);
    EXPECT_NEAR(tied.average_precision, mean.average_precision, 1e-9);
  }
}

Retrieval among_themselves(const Matrix& embedding, const Matrix& labels, RetrievalProtocol protocol = {}) {
  Vectors vectors;
  vectors.append(embedding.window());
  return measure_retrieval({vectors, labels.window()}, {vectors, labels.window()}, protocol);
}

TEST(Retrieval, IdenticalEmbeddingsOfASortedFileScoreChance) {
  const Matrix labels = matrix_of({{1, 0}, {1, 0}, {0, 1}, {0, 1}});
  for (const float value : {1.0F, 0.0F}) {
    const Matrix same = matrix_of({{value}, {value}, {value}, {value}});
    EXPECT_NEAR(among_themselves(same, labels).mean.mean_precision, 1.0 / 3, 1e-12);
  }
}

TEST(Retrieval, QueriesWithoutALabelCountAsZeroUnlessSkipped) {
  const Matrix embedding = matrix_of({{1, 0}, {1, 0.1F}, {0, 1}, {-1, 0}});
  const Matrix labels = matrix_of({{1, 1}, {0, 1}, {0, 0}, {0, 0}});
  const Retrieval kept = among_themselves(embedding, labels);
  EXPECT_EQ(kept.queries, 4);
  EXPECT_EQ(kept.unlabelled_queries, 2);
  EXPECT_EQ(kept.mean.average_precision, 0.5);
  EXPECT_EQ(among_themselves(embedding, labels, {0, 0, true}).mean.average_precision, 1);
  EXPECT_EQ(among_themselves(embedding, labels, {3, 0, false}).queries, 3);
}

TEST(Similarity, ViewsCountEquallyWhetherDenseOrSparse) {
  const Matrix first = matrix_of({{30, 40}, {4, 3}, {0, 0}});
  const RowStore second = sparse_copy(matrix_of({{1, 0}, {1, 0}, {5, 0}}));
  Vectors vectors;
  vectors.append(std::vector<Input>{{first.window(), {}}, {second.window(), {}}});
  std::vector<float> cosines;
  Similarity(vectors).for_each_query(vectors, first_numbers(1), [&](size_t, size_t, std::span<const float> row) {
    cosines.assign(row.begin(), row.end());
  });
  EXPECT_THAT(cosines, Pointwise(FloatNear(1e-6), std::vector<float>{1, (0.96F + 1) / 2, std::sqrt(0.5F)}));
}

TEST(Similarity, ThreadsFindEachRowsNeighboursOnACircleAndNeverTheRowItself) {
  constexpr size_t kRows = 500;
  Matrix points(0, 2);
  for (size_t r = 0; r < kRows; ++r) {
    const float angle = 2 * std::numbers::pi_v<float> * static_cast<float>(r) / kRows;
    points.append_row(std::array{std::cos(angle), std::sin(angle)});
  }
  Vectors vectors;
  vectors.append(points.window());
  const BlasThreads threads(3, 3);
  const auto nearest = Similarity(vectors).nearest(vectors, first_numbers(kRows), 2, true);
  for (size_t r = 0; r < kRows; ++r) {
    EXPECT_THAT((std::array<size_t, 2>{nearest[r].at(0).index, nearest[r].at(1).index}),
                ::testing::UnorderedElementsAre((r + 1) % kRows, (r + kRows - 1) % kRows));
  }
}

/// The most by which close cosines differ from exact ones, among random rows around this mean.
float error_of_close_cosines(size_t rows, float mean) {
  Matrix points = random_matrix(rows, 40, 1);
  affine(points.flat(), 1, mean, points.flat());
  Vectors vectors;
  vectors.append(points.window());
  const auto of_first_row = [&](Cosines kind) {
    std::vector<float> cosines;
    Similarity(vectors, kind).for_each_query(vectors, first_numbers(1), [&](size_t, size_t, std::span<float> row) {
      cosines.assign(row.begin(), row.end());
    });
    return cosines;
  };
  const std::vector<float> exact = of_first_row(Cosines::kExact);
  const std::vector<float> close = of_first_row(Cosines::kClose);
  float most = 0;
  for (size_t r = 0; r < rows; ++r) most = std::max(most, std::abs(close[r] - exact[r]));
  return most;
}

TEST(Similarity, CloseCosinesAreRoundedOnlyAmongManyRowsThatLieFarApart) {
  EXPECT_LT(error_of_close_cosines(6000, 0), 1e-4);
  EXPECT_EQ(error_of_close_cosines(6000, 0) > 0, is_fixed_point_faster());
  EXPECT_EQ(error_of_close_cosines(4000, 0), 0);
  EXPECT_EQ(error_of_close_cosines(6000, 100), 0);
}

TEST(Similarity, TellsWhenEmbeddingsCoincide) {
  EXPECT_TRUE(embeddings_coincide(matrix_of({{1, 1, 1e-9F}, {1, 1, 0}}).window()));
  EXPECT_FALSE(embeddings_coincide(matrix_of({{1, 1, 0.01F}, {1, 1, 0}}).window()));
}

}  // namespace
}  // namespace manywing
