#include "training/division/division.h"

#include <gtest/gtest.h>

#include <numeric>

namespace manywing {
namespace {

TEST(Division, CoversEveryLaneOfEveryPartOnceAndLoadsTheMembersAlike) {
  for (std::uint32_t trial = 0; trial < 2000; ++trial) {
    SCOPED_TRACE(trial);
    const auto below = [&](size_t unit, float end) { return static_cast<size_t>(Key(1).uniform(trial, unit) * end); };
    const size_t members = 1 + below(0, 20);
    const size_t lanes = trial % 2 == 0 ? 1000 : 1 + below(1, 30);
    std::vector<double> work(1 + below(2, 12));
    for (size_t part = 0; part < work.size(); ++part) work[part] = std::pow(1 + below(3 + part, 10), 3);

    std::vector<size_t> covered(work.size());
    std::vector<double> loads(members);
    for (const Division::Piece& piece : cut_into_pieces(work, lanes, members)) {
      ASSERT_EQ(piece.lanes.first, std::exchange(covered.at(piece.part), piece.lanes.end));
      ASSERT_GT(piece.lanes.count(), 0U);
      loads.at(piece.member) +=
          work[piece.part] * static_cast<double>(piece.lanes.count()) / static_cast<double>(lanes);
    }
    EXPECT_EQ(covered, std::vector(work.size(), lanes));
    const double mean = std::accumulate(work.begin(), work.end(), 0.0) / static_cast<double>(members);
    EXPECT_TRUE(lanes < 1000 || std::ranges::max(loads) < 1.2 * mean);
  }
}

TEST(Division, CutsNoPartWhereWholeOnesComeOutNearlyEven) {
  const std::vector<double> work{13, 29, 15, 26, 45, 100, 150};
  EXPECT_EQ(cut_into_pieces(work, 100, 2).size(), work.size());
}

}  // namespace
}  // namespace manywing
