#include <cmath>
#include <set>

#include "core/console.h"
#include "core/exact_sum.h"
#include "support/helpers.h"

namespace manywing {
namespace {

TEST(Permutation, ReachesEveryNumberOnce) {
  for (const size_t size : {1, 2, 3, 16, 17, 1000}) {
    std::set<size_t> seen;
    for (size_t i = 0; i < size; ++i) seen.insert(Permutation(Key(size), size)(i));
    EXPECT_EQ(seen.size(), size);
    EXPECT_EQ(*seen.rbegin(), size - 1);
  }
}

TEST(Permutation, SendsANumberEverywhereEquallyOften) {
  std::vector<double> shares(5);
  for (size_t seed = 0; seed < 20'000; ++seed) shares[Permutation(Key(seed), 5)(2)] += 1.0 / 20'000;
  EXPECT_THAT(shares, ::testing::Each(DoubleNear(0.2, 0.012)));
}

TEST(Key, GivesTheNumbersOfRandom123) {
  std::vector<float> words;
  for (const size_t unit : {69, 85, 101, 117}) words.push_back(Key(3).uniform(4'000'000'000, unit) * 0x1p24F);
  // The highest 24 bits of that library's Philox4x32-10, for the counter (21, 4000000000, 0, 0).
  EXPECT_THAT(words, ElementsAre(9'161'342, 6'096'473, 13'664'180, 15'128'684));
}

TEST(Key, DrawsHaveTheMomentsOfTheirDistributions) {
  const auto moments = [](const std::function<double(std::uint32_t)>& draw) {
    constexpr std::uint32_t kDraws = 40'000;
    double sum = 0;
    double squares = 0;
    for (std::uint32_t row = 0; row < kDraws; ++row) {
      sum += draw(row);
      squares += draw(row) * draw(row);
    }
    return std::vector{sum / kDraws, squares / kDraws - sum * sum / kDraws / kDraws};
  };
  EXPECT_THAT(moments([](auto row) { return Key(1).uniform(row, 70); }),
              ElementsAre(DoubleNear(0.5, 0.01), DoubleNear(1.0 / 12, 0.002)));
  EXPECT_THAT(moments([](auto row) { return Key(1).normal(row, 3); }),
              ElementsAre(DoubleNear(0, 0.02), DoubleNear(1, 0.03)));
  EXPECT_THAT(moments([](auto row) { return Key(1).poisson(row, 3, 2.5F); }),
              ElementsAre(DoubleNear(2.5, 0.04), DoubleNear(2.5, 0.1)));
  EXPECT_THAT(moments([](auto row) { return Key(1).poisson(row, 3, 900); }),
              ElementsAre(DoubleNear(900, 1), DoubleNear(900, 30)));
}

TEST(ExactSum, DoesNotDependOnTheOrderOfItsTerms) {
  const Matrix terms = random_matrix(1, 1000, 1, 1000);
  ExactSum forward;
  ExactSum backward;
  double plain = 0;
  for (size_t i = 0; i < 1000; ++i) {
    forward.add(terms(0, i) / 3.0);
    backward.add(terms(0, 999 - i) / 3.0);
    plain += terms(0, i) / 3.0;
  }
  EXPECT_EQ(forward.value(), backward.value());
  EXPECT_NEAR(forward.value(), plain, 1e-8);
}

TEST(ExactSum, RemembersATermThatIsOutOfRange) {
  for (const double term : {std::nan(""), 1e30, -HUGE_VAL}) {
    ExactSum sum;
    sum.add(term);
    sum.add(1);
    EXPECT_FALSE(sum.is_finite());
  }
}

TEST(RowStore, TransposesDenseAndSparseRows) {
  const Matrix dense = matrix_of({{0, 1, 2}, {3, 0, 0}});
  for (const RowStore& rows : {RowStore(dense), sparse_copy(dense)}) {
    Matrix result(3, 2);
    transposed_sparse(rows.window()).window().copy_to(result.window());
    EXPECT_EQ(result, matrix_of({{0, 3}, {1, 0}, {2, 0}}));
  }
}

TEST(Suggest, OffersTheNearestChoiceOrAll) {
  EXPECT_EQ(suggest("epoch", {"momentum", "epochs", "seed"}), "Did you mean \"epochs\"?");
  EXPECT_EQ(suggest("gpu", {"cpu", "cuda"}), R"(Did you mean "cpu"? The other choice is "cuda".)");
  EXPECT_EQ(suggest("xyz", {"momentum", "epochs"}), "The choices are: momentum, epochs.");
}

TEST(FormatDuration, ChoosesItsUnits) {
  EXPECT_EQ(format_duration(1.26), "1.3 s");
  EXPECT_EQ(format_duration(425), "7 min 05 s");
  EXPECT_EQ(format_duration(12'000), "3 h 20 min");
}

}  // namespace
}  // namespace manywing
