#pragma once

#include <cstddef>

namespace manywing {

/// How many units it takes to hold the count.
constexpr std::size_t divided_up(std::size_t count, std::size_t unit) { return (count + unit - 1) / unit; }
constexpr std::size_t rounded_up(std::size_t count, std::size_t unit) { return divided_up(count, unit) * unit; }

}  // namespace manywing
