#include "advice/leaks.h"

#include <bit>
#include <cmath>
#include <set>
#include <unordered_map>

#include "core/random.h"

namespace manywing {
namespace {

/// The cells of some rows, each as a number. A text stands as its hash, and a missing cell is NaN.
class Cells {
 public:
  Cells(const Split& split, const ArrayProfile& profile)
      : array_(split.open(profile.name)), mask_(split.has(profile.mask) ? split.open(profile.mask) : nullptr) {}

  void read(size_t first, size_t count) {
    values_ = array_->holds_text() ? std::vector<double>() : array_->read_exact(first, count);
    for (const std::string& text : array_->holds_text() ? array_->read_texts(first, count) : Words())
      values_.push_back(text.empty() ? std::nan("") : as_number(std::hash<std::string>()(text)));
    const std::vector<double> present = mask_ ? mask_->read_exact(first, count) : std::vector<double>();
    for (size_t i = 0; i < values_.size() && mask_; ++i) {
      if (present[i / array_->columns()] == 0) values_[i] = std::nan("");
    }
  }

  std::span<const double> row(size_t r) const {
    return std::span(values_).subspan(r * array_->columns(), array_->columns());
  }

  /// One number for a whole row.
  double summary(size_t r) const {
    if (array_->columns() == 1) return values_[r];
    std::uint64_t hash = 0;
    for (const double value : row(r)) {
      if (std::isnan(value)) return value;
      hash = mix(hash + 1) + std::bit_cast<std::uint64_t>(value + 0.0);
    }
    return as_number(mix(hash));
  }

 private:
  static double as_number(std::uint64_t hash) { return static_cast<double>(hash >> 11); }

  std::shared_ptr<const Array> array_;
  std::shared_ptr<const Array> mask_;
  std::vector<double> values_;
};

/// How some values go with the labels.
class Relation {
 public:
  void add(double value, double label) {
    constexpr size_t kMostValues = 10'000;
    constexpr size_t kMostFractions = 100;  // More are measurements, and no codes.
    if (std::isnan(value) || std::isnan(label)) return;
    if (rows_++ == 0) origin_ = {value, label};
    const double x = value - origin_.first;
    const double y = label - origin_.second;
    sums_ = {sums_.x + x, sums_.y + y, sums_.xx + x * x, sums_.xy + x * y, sums_.yy + y * y};
    if (!decides_) return;
    const auto [entry, is_new] = label_of_.try_emplace(value, label);
    fractions_ += is_new && value != std::floor(value) ? 1 : 0;
    decides_ = entry->second == label && label_of_.size() <= kMostValues && fractions_ <= kMostFractions;
    if (!decides_) label_of_.clear();
  }

  /// Rows that share a value always share the label, and there are at least `repeats` rows for each value.
  bool decides(double repeats) const {
    return decides_ && labels() > 1 && rows_ >= repeats * static_cast<double>(label_of_.size());
  }
  bool renames() const { return decides(2) && labels() == label_of_.size(); }
  bool is_linear() const {
    const double covariance = sums_.xy - sums_.x * sums_.y / rows_;
    const double variances = (sums_.xx - sums_.x * sums_.x / rows_) * (sums_.yy - sums_.y * sums_.y / rows_);
    return rows_ >= 10 && variances > 0 && covariance * covariance > (1 - 1e-6) * variances;
  }
  double rows() const { return rows_; }

 private:
  size_t labels() const {
    std::set<double> all;
    for (const auto& [value, label] : label_of_) all.insert(label);
    return all.size();
  }

  struct Sums {
    double x = 0;
    double y = 0;
    double xx = 0;
    double xy = 0;
    double yy = 0;
  };

  double rows_ = 0;
  bool decides_ = true;
  size_t fractions_ = 0;
  std::unordered_map<double, double> label_of_;
  std::pair<double, double> origin_;
  Sums sums_;
};

/// Whether a column is 1 for one label and 0 for all others, as pandas.get_dummies makes them.
class Indicator {
 public:
  void add(double value, double label) {
    if (std::isnan(value) || std::isnan(label) || !holds_) return;
    if (value == 1 && !marked_) marked_ = label;
    if (value == 0) unmarked_.insert(label);
    holds_ = (value == 0 || (value == 1 && marked_ == label)) && !(marked_ && unmarked_.contains(*marked_));
    if (!holds_) unmarked_.clear();
  }

  std::optional<double> marked() const { return holds_ ? marked_ : std::nullopt; }
  size_t labels() const { return unmarked_.size() + 1; }

 private:
  bool holds_ = true;
  std::optional<double> marked_;
  std::set<double> unmarked_;
};

/// Whether they are as many as it takes to tell all labels apart.
bool spell_out_labels(const std::vector<Indicator>& columns) {
  std::set<double> marked;
  size_t labels = 0;
  for (const Indicator& column : columns) {
    const std::optional<double> own = column.marked();
    if (!own) continue;
    marked.insert(*own);
    labels = std::max(labels, column.labels());
  }
  return labels > 2 && marked.size() + 1 >= labels;
}

}  // namespace

Leaks find_leaks(const Dataset& data, const std::string& split, const ArrayProfile& array, const ArrayProfile& label) {
  if (std::max(array.columns, label.columns) > kMostProfiledColumns || (array.is_sparse && !array.is_one_hot))
    return {};
  const Split rows(data.anchored_at(array.name), split);
  Cells values(rows, array);
  Cells labels(rows, label);
  Relation whole;
  std::vector<Relation> columns(array.is_sparse ? 0 : array.columns);
  std::vector<Indicator> indicators(label.kind == ArrayProfile::Kind::kClasses ? columns.size() : 0);
  double labelled = 0;
  const size_t block_rows = std::max<size_t>(1, (1 << 20) / std::max(array.columns, label.columns));
  for (size_t first = 0; first < rows.rows(); first += block_rows) {
    const size_t count = std::min(block_rows, rows.rows() - first);
    values.read(first, count);
    labels.read(first, count);
    for (size_t r = 0; r < count; ++r) {
      const double own = labels.summary(r);
      labelled += std::isnan(own) ? 0 : 1;
      whole.add(values.summary(r), own);
      for (size_t c = 0; c < columns.size(); ++c) columns[c].add(values.row(r)[c], own);
      for (size_t c = 0; c < indicators.size(); ++c) indicators[c].add(values.row(r)[c], own);
    }
  }
  // A few rows can agree by chance.
  const auto has_enough = [&](const Relation& one) { return one.rows() >= std::min(50.0, labelled / 2); };
  const bool are_numbers = !array.is_text && !label.is_text && label.columns == 1;
  Leaks leaks{has_enough(whole) && whole.renames(), {}, {}};
  const bool has_dummies = spell_out_labels(indicators);
  for (size_t c = 0; c < columns.size(); ++c) {
    if (!has_enough(columns[c])) continue;
    if (columns[c].renames() || (has_dummies && indicators[c].marked()) || (are_numbers && columns[c].is_linear())) {
      leaks.copies.push_back(c);
    } else if (columns[c].decides(10)) {
      leaks.deciding.push_back(c);
    }
  }
  return leaks;
}

}  // namespace manywing
