#include "advice/column_scan.h"

#include <algorithm>
#include <cmath>

#include "core/names.h"
#include "core/text.h"

namespace manywing {

constexpr double kFewestScannedRows = 10;

ColumnScan::ColumnScan(const std::string& heading)
    : is_named_id_(is_id_name(heading) || ends_in_id(heading)),
      is_named_number_(std::ranges::any_of(Words{"number", "no", "nr", "nbr", "key"},
                                           [&](const std::string& end) { return lower(heading).ends_with(end); })) {}

void ColumnScan::start_split() {
  last_.reset();
  seen_.clear();
}

void ColumnScan::add(double value) {
  constexpr size_t kMostSeen = 100'000;
  ++count_;
  is_whole_ = is_whole_ && value == std::floor(value);
  counts_rows_ = counts_rows_ && (!last_ || value == *last_ + 1 || (is_named_number_ && value > *last_));
  last_ = value;
  if (is_named_id_ && never_repeats_ && seen_.size() < kMostSeen) never_repeats_ = seen_.insert(value).second;
}

std::optional<std::string> ColumnScan::flaw() const {
  if (count_ == 0) return "it is empty";
  if (!is_whole_ || count_ < kFewestScannedRows) return std::nullopt;
  if (is_named_id_ && never_repeats_) return "it is an id, which could give away the order of the rows";
  return std::nullopt;
}

bool ColumnScan::counts_rows() const { return is_whole_ && count_ >= kFewestScannedRows && counts_rows_; }

}  // namespace manywing
