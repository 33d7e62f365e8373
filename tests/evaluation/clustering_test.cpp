#include "similarity/clustering.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "evaluation/cluster_scores.h"
#include "kernels/cpu/vectors.h"
#include "kernels/decompositions.h"

namespace manywing {
namespace {

double accuracy(const Groups& clusters, const Groups& classes) {
  return find_figure(score_clusters(clusters, classes), "accuracy").value();
}

TEST(ClusterScores, TheMatchingIsTheBestOfAllPermutations) {
  constexpr std::uint32_t kGroups = 5;
  for (std::uint32_t trial = 0; trial < 100; ++trial) {
    Groups clusters;
    Groups classes;
    for (size_t r = 0; r < 30; ++r) {
      clusters.push_back(static_cast<std::uint32_t>(Key(1).uniform(trial, r) * (kGroups - trial % 3)));
      classes.push_back(static_cast<std::uint32_t>(Key(2).uniform(trial, r) * kGroups));
    }
    Groups matching(kGroups);
    std::iota(matching.begin(), matching.end(), 0);
    int best = 0;
    do {
      int right = 0;
      for (size_t r = 0; r < clusters.size(); ++r) right += matching[clusters[r]] == classes[r] ? 1 : 0;
      best = std::max(best, right);
    } while (std::next_permutation(matching.begin(), matching.end()));
    EXPECT_DOUBLE_EQ(accuracy(clusters, classes), best / 30.0);
  }
}

/// Two long rings on the sphere, close to each other.
std::pair<Matrix, Groups> two_rings(std::uint32_t rows) {
  Matrix points(rows, 3);
  Groups rings;
  for (std::uint32_t r = 0; r < rows; ++r) {
    const float angle = 6.2832F * Key(0).uniform(r, 0);
    rings.push_back(r % 2);
    points(r, 0) = std::cos(angle);
    points(r, 1) = std::sin(angle);
    points(r, 2) = (r % 2 == 0 ? 0.5F : -0.5F) + 0.05F * Key(1).normal(r, 0);
    normalize(points.row(r));
  }
  return {points, rings};
}

TEST(Clustering, TheGraphFollowsChainsThatKMeansCutsAlsoBeyondItsSample) {
  for (const std::uint32_t rows : {600, 12'000}) {
    const auto [points, rings] = two_rings(rows);
    EXPECT_GT(accuracy(find_clusters(points.window(), 2, ClusterMethod::kGraph, 0), rings), 0.99);
    EXPECT_LT(accuracy(find_clusters(points.window(), 2, ClusterMethod::kKMeans, 0), rings), 0.7);
  }
}

TEST(Clustering, ManySmallGroupsAreAllFound) {
  constexpr std::uint32_t kGroups = 40;
  Matrix points(kGroups * 25, 20);
  Groups groups;
  for (std::uint32_t r = 0; r < points.rows(); ++r) {
    groups.push_back(r % kGroups);
    for (size_t c = 0; c < points.columns(); ++c)
      points(r, c) = Key(0).normal(r % kGroups, c) + 0.1F * Key(1).normal(r, c);
    normalize(points.row(r));
  }
  for (const ClusterMethod method : {ClusterMethod::kGraph, ClusterMethod::kKMeans})
    EXPECT_EQ(accuracy(find_clusters(points.window(), kGroups, method, 0), groups), 1);
}

TEST(Clustering, CopiesStayTogetherAndTheLargestClusterComesFirst) {
  Matrix points(5, 2);
  for (size_t r = 0; r < 4; ++r) points(r, r == 0 ? 0 : 1) = 1;
  for (const ClusterMethod method : {ClusterMethod::kGraph, ClusterMethod::kKMeans}) {
    const Groups found = find_clusters(points.window(), 5, method, 0);
    EXPECT_THAT(found, ::testing::AnyOf(Groups{1, 0, 0, 0, 2}, Groups{2, 0, 0, 0, 1}));
    EXPECT_EQ(find_clusters(points.window().slice_rows(1, 3), 2, method, 0), Groups(3));
    EXPECT_EQ(find_clusters(points.window().slice_rows(4, 1), 1, method, 0), Groups(1));
  }
}

TEST(Clustering, CopiesThatDifferInTheirLastBitsStayTogether) {
  constexpr size_t kDifferent = 3;
  Matrix originals = random_normal(Key(1), kDifferent, 16);
  Matrix points = random_normal(Key(2), 60, 16);
  for (size_t r = 0; r < points.rows(); ++r) {
    normalize(originals.row(r % kDifferent));
    scale(points.row(r), 5e-8F);
    add_scaled(originals.row(r % kDifferent), 1, points.row(r));
  }
  for (const ClusterMethod method : {ClusterMethod::kGraph, ClusterMethod::kKMeans}) {
    const Groups found = find_clusters(points.window(), 5, method, 0);
    EXPECT_THAT((Groups{found[0], found[1], found[2]}), ::testing::UnorderedElementsAre(0, 1, 2));
    for (size_t r = kDifferent; r < points.rows(); ++r) EXPECT_EQ(found[r], found[r % kDifferent]);
  }
}

}  // namespace
}  // namespace manywing
