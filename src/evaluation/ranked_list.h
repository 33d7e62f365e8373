#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

namespace manywing {

inline constexpr std::size_t kRecallLevels = 20;

/// The retrieval measures of one query; docs/method.md defines them.
struct QueryScores {
  double mean_precision = 0;         ///< mean of precision@n over n = 1..k
  double ndcg = 0;                   ///< at `ndcg_depth`
  double top_average_precision = 0;  ///< mean of precision@n at the hits in the top k
  double average_precision = 0;      ///< the same over the whole list
  /// Precision where recall first reaches 1/20, 2/20, ... 1.
  std::array<double, kRecallLevels> precision_at_recall{};

  void add(const QueryScores& other, double weight);
};

/// Orders like `cosine`, with the lowest bit left free to mark a relevant row.
inline std::uint32_t ranking_key(float cosine) {
  // Below 2 a float's magnitude takes 30 bits, which leaves room for the sign and the mark.
  constexpr std::uint32_t kZero = 1U << 30;
  const auto bits = std::bit_cast<std::uint32_t>(cosine);
  const std::uint32_t magnitude = std::min(bits & 0x7fffffffU, kZero - 1);
  return (bits >> 31 != 0 ? kZero - magnitude : kZero + magnitude) << 1;
}

/// Measures a list of keys in falling order. Rows with equal cosines could come in any order, so each measure is its
/// exact mean over all those orders: no order of the file can profit.
QueryScores score_ranked_list(std::span<const std::uint32_t> keys, std::size_t k, std::size_t ndcg_depth);

}  // namespace manywing
