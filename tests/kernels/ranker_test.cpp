#include "kernels/cpu/ranker.h"

#include <cmath>

#include "support/helpers.h"

namespace manywing {
namespace {

using Counts = std::vector<std::array<std::uint32_t, 3>>;

Counts by_sorting(std::span<const float> scores, const std::vector<bool>& marked) {
  std::map<float, std::array<std::uint32_t, 2>, std::greater<>> by_value;
  for (size_t i = 0; i < scores.size(); ++i) ++by_value[std::isnan(scores[i]) ? -2 : scores[i]].at(marked[i] ? 1 : 0);
  Counts levels;
  std::uint32_t above = 0;
  for (const auto& [value, counts] : by_value) {
    if (counts[1] == 0) above += counts[0];
    if (counts[1] > 0) levels.push_back({std::exchange(above, 0), counts[0], counts[1]});
  }
  return levels;
}

TEST(Ranker, FindsThePlacesThatASortGivesAlsoAmongTiesCrowdsAndNan) {
  const std::vector<float (*)(float)> spreads{
      [](float u) { return 2 * u - 1; }, [](float u) { return std::round(8 * u - 4) / 4; },
      [](float u) { return u < 0.01F ? -1 : 1 - 1e-4F * u; }, [](float u) { return u < 0.1F ? std::nanf("") : u; },
      [](float /*u*/) { return 0.5F; }};
  on_every_target([&] {
    Ranker ranker;
    Ranker with_short_table(5);
    for (const std::uint32_t size : {1, 7, 64, 65, 1000, 3001}) {
      for (const auto spread : spreads) {
        for (const float share : {0.0F, 0.02F, 0.4F, 1.0F}) {
          std::vector<float> scores;
          std::vector<bool> marked;
          Marks marks(size);
          for (std::uint32_t i = 0; i < size; ++i) {
            scores.push_back(spread(Key(size).uniform(i, 0)));
            marked.push_back(Key(size).uniform(i, 1) < share);
            if (marked.back()) marks.set(i);
          }
          for (Ranker* one : {&ranker, &with_short_table}) {
            Counts found;
            for (const auto& level : one->rank(scores, marks))
              found.push_back({level.above, level.equal, level.marked});
            ASSERT_EQ(found, by_sorting(scores, marked)) << size << " scores, " << share << " marked";
          }
        }
      }
    }
  });
}

TEST(Sorter, OrdersTheNearestNeighboursOfAValueThatMostKeysHave) {
  for (const float common : {0.75F, 0.0F, -0.75F}) {
    std::vector<float> keys(5000, common);
    for (size_t i = 0; i < 12; ++i) keys[400 * i + 7] += static_cast<float>(1 + i % 3) * 0x1p-24F;
    std::vector<float> expected = keys;
    std::ranges::sort(expected, std::greater());
    Sorter().descending(keys);
    EXPECT_EQ(keys, expected);
  }
}

TEST(BestMatches, TheBlocksInWhichScoresComeDoNotMatter) {
  const Matrix scores = random_counts(1, 1000, 1, 40);
  std::vector<Match> expected;
  top_k(scores.flat(), 30, expected);
  for (const size_t block : {1, 8, 125}) {
    BestMatches best(30);
    for (size_t first = 0; first < scores.size(); first += block) best.add(scores.flat().subspan(first, block), first);
    EXPECT_EQ(std::move(best).sorted(), expected);
  }
}

}  // namespace
}  // namespace manywing
