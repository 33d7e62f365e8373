#include "parallel/mpi/collective.h"
#include "parallel/row_exchange.h"
#include "support/helpers.h"

namespace manywing {
namespace {

class Ranks : public ::testing::Test {
 protected:
  MpiCollective ranks{MPI_COMM_WORLD};
  const size_t rank = ranks.rank();
  const size_t size = ranks.size();
};

TEST_F(Ranks, SumsAndMaximaCoverAllRanks) {
  std::vector<float> floats{1, static_cast<float>(rank)};
  std::vector<float> largest{static_cast<float>(rank), -static_cast<float>(rank)};
  std::vector<std::int64_t> wide{std::int64_t{1} << 40};
  ranks.sum(std::span(floats));
  ranks.maximum(largest);
  ranks.sum(std::span(wide));
  EXPECT_THAT(floats, ElementsAre(size, size * (size - 1) / 2));
  EXPECT_THAT(largest, ElementsAre(size - 1, 0));
  EXPECT_THAT(wide, ElementsAre(size << 40));
}

TEST_F(Ranks, EachMessageReachesItsRankAndEmptyOnesToo) {
  std::vector<Bytes> outgoing;
  for (size_t to = 0; to < size; ++to) outgoing.emplace_back(to * 100'000, static_cast<char>('a' + rank));
  std::vector<Bytes> incoming(size, "stale");
  ranks.exchange(outgoing, incoming);
  for (size_t from = 0; from < size; ++from)
    EXPECT_TRUE(incoming[from] == Bytes(rank * 100'000, static_cast<char>('a' + from))) << from;
}

TEST_F(Ranks, AllGetWhatTheRootComputed) {
  const Arrays expected{{"a", matrix_of({{1, 2}, {3, 4}})}};
  EXPECT_EQ(ranks.from_root("a test", [&] { return rank == 0 ? expected : Arrays(); }), expected);
}

TEST_F(Ranks, GatheredRowsComeInTheOrderOfTheirNumbers) {
  const auto own = static_cast<float>(rank);
  const Matrix rows = matrix_of({{0, own}, {9, 9}});
  const std::vector numbers{static_cast<std::uint32_t>(size - rank), kLeftOut};
  for (const RowStore& stored : {RowStore(rows), sparse_copy(rows)}) {
    const RowStore all = gather_rows(stored.window(), numbers, ranks);
    EXPECT_EQ(all.rows(), rank == 0 ? size : 0);
    Matrix dense(all.rows(), 2);
    all.window().copy_to(dense.window());
    for (size_t r = 0; r < all.rows(); ++r) EXPECT_EQ(dense(r, 1), size - 1 - r);
  }
}

TEST_F(Ranks, AllThrowTheErrorOfTheFirstRankThatFailed) {
  const auto work = [&] {
    if (rank > 0) refuse("rank {}", rank);
  };
  EXPECT_EQ(refusal_of([&] { ranks.together("a test", work); }), "rank 1");
  EXPECT_TRUE(ranks.failed_together());
}

TEST_F(Ranks, ATeamSeesWhatItsMembersWroteOnceItHasMet) {
  const auto team = ranks.form_team(2, 1, true);
  ASSERT_NE(team, nullptr);
  ASSERT_EQ(team->memory().size(), 2 + size);
  team->memory()[2 + team->rank()] = static_cast<float>(rank + 1);
  EXPECT_EQ(team->meet(3), 3 * size);
  for (size_t i = 0; i < 2 + size; ++i) EXPECT_EQ(team->memory()[i], i < 2 ? 0 : i - 1);
}

}  // namespace
}  // namespace manywing
