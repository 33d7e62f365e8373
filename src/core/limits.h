#pragma once

#include <cstddef>

/// Sizes are checked against these before anything is allocated. docs/configuration.md lists them.
namespace manywing::limits {

inline constexpr std::size_t kRows = 2'000'000'000;
inline constexpr std::size_t kColumns = 10'000'000;
inline constexpr std::size_t kLineBytes = 32'000'000;
inline constexpr std::size_t kTextColumns = 2'000'000;
inline constexpr std::size_t kViews = 2000;
inline constexpr std::size_t kClasses = 100'000;
inline constexpr std::size_t kLevels = 100;
inline constexpr std::size_t kRankedItems = 1000;
inline constexpr std::size_t kClusters = 1000;
inline constexpr std::size_t kHiddenUnits = 100'000;
inline constexpr std::size_t kProjectedColumns = 20'000;
inline constexpr std::size_t kImputedColumns = 100'000;
inline constexpr std::size_t kImputerRows = 1'000'000;
inline constexpr std::size_t kLayers = 32;
inline constexpr std::size_t kBatchSize = 1'000'000;
inline constexpr std::size_t kEpochs = 1'000'000;
inline constexpr std::size_t kChains = 1'000'000;
inline constexpr std::size_t kChainSteps = 10'000'000;
inline constexpr std::size_t kParameters = 500'000'000;

inline constexpr std::size_t kMembers = 100;
inline constexpr std::size_t kBatches = 1000;  ///< the values of `data.batch_key`

}  // namespace manywing::limits
