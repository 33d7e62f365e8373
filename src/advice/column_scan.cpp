#include "advice/column_scan.h"

#include <algorithm>
#include <cmath>

#include "core/names.h"

namespace manywing {

constexpr double kFewestScannedRows = 10;

ColumnScan::ColumnScan(const std::string& heading) : is_named_id_(is_id_name(heading) || ends_in_id(heading)) {}

void ColumnScan::start_split() {
  last_.reset();
  seen_.clear();
}

void ColumnScan::add(double value) {
  constexpr size_t kMostSeen = 100'000;
  if (count_++ == 0) first_ = lowest_ = highest_ = value;
  lowest_ = std::min(lowest_, value);
  highest_ = std::max(highest_, value);
  const double distance = value - first_;
  squares_ += distance * distance;
  is_whole_ = is_whole_ && value == std::floor(value);
  counts_rows_ = counts_rows_ && (!last_ || value == *last_ + 1);
  last_ = value;
  if (is_named_id_ && never_repeats_ && seen_.size() < kMostSeen) never_repeats_ = seen_.insert(value).second;
}

bool ColumnScan::is_too_fine() const { return squares_ > 0 && std::sqrt(squares_ / count_) < 1e-6 * std::abs(first_); }

std::optional<std::pair<double, double>> ColumnScan::whole_range() const {
  return is_whole_ ? std::optional(std::pair(lowest_, highest_)) : std::nullopt;
}

std::optional<std::string> ColumnScan::flaw() const {
  if (count_ == 0) return "it is empty";
  if (!is_whole_ || count_ < kFewestScannedRows) return std::nullopt;
  if (is_named_id_ && never_repeats_) return "it is an id, which could give away the order of the rows";
  return std::nullopt;
}

bool ColumnScan::counts_rows() const { return is_whole_ && count_ >= kFewestScannedRows && counts_rows_; }

}  // namespace manywing
