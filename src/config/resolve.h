#pragma once

#include <functional>

#include "config/read.h"

namespace manywing {

/// What a view's known values are like, in the columns that it reads. Test rows have no part in this.
struct ViewFacts {
  size_t columns = 0;          ///< or its words, or its categories
  bool is_one_column = false;  ///< in the data, as a column of categories, dates or text is
  bool holds_text = false;
  bool lacks_cells = false;
  bool lacks_rows = false;
  bool is_signed = false;  ///< the exception: a transform must be able to take the test rows too
  bool is_whole = false;
  double nonzero_share = 1;
  bool has_like_columns = true;  ///< as those of counts are. It is known only of real views without a transform

  /// These four are known only of real views without a transform and with at most kMostExamined columns.
  double skewed_share = 0;     ///< of the columns: those whose long tail dwarfs the usual differences
  bool has_one_scale = false;  ///< the columns have ranges of like widths, as pixels or logarithms have
  bool is_histogram = false;   ///< nearly all rows have the same total
  bool is_redundant = false;   ///< a few principal components hold nearly all the variance

  /// For each of at most kMostWithLevels columns, its different values, up to kMostLevels. Known only of real views.
  std::vector<size_t> levels{};

  static constexpr size_t kMostWithLevels = 100;
  static constexpr size_t kMostLevels = 49;
  static constexpr size_t kMostExamined = 5000;
  /// Narrower views are taken column by column.
  static constexpr size_t kFewestForComponents = 20;
  static constexpr size_t kMostComponents = 128;
  /// The most words that are counted in free text, unless the config says how many.
  static constexpr size_t kUsualWords = 10'000;

  bool is_narrow() const { return columns < kFewestForComponents; }
  bool holds_counts() const { return is_whole && !is_signed; }
  bool is_mostly_zeros() const { return nonzero_share < 0.1; }
  /// Whether it is like sparse counts in all but being whole, as TF-IDF values are.
  bool holds_weights() const {
    return columns >= kFewestForComponents && is_mostly_zeros() && !is_signed && has_like_columns;
  }
  /// The same with fewer zeros, as the logarithms of counts have.
  bool is_like_counts() const {
    return columns >= kFewestForComponents && nonzero_share < 0.6 && !is_signed && has_like_columns && !is_histogram;
  }
  /// Whether the square root evens out its noise. Other values may be negative in later rows.
  bool takes_root() const { return is_histogram || holds_counts(); }
};

/// What the defaults need to know of the data.
struct DataFacts {
  size_t rows = 0;  ///< of /train, or of a data set without splits
  bool has_splits = true;
  bool has_validation = false;
  bool has_test = false;
  bool is_file = true;
  std::function<bool(const ViewSettings&)> holds_text = [](const ViewSettings& /*view*/) { return false; };

  // These read all rows of an array, so only a default that needs one asks.
  std::function<bool()> repeats_ids = [] { return false; };
  std::function<size_t(const TaskSettings&)> outputs_of = [](const TaskSettings& /*task*/) { return 1; };
  using Meter = std::function<ViewFacts(const std::string& key, const ViewSettings&)>;
  /// The settings say which rows are drawn for testing.
  std::function<Meter(const DataSettings&)> meter = [](const DataSettings& /*settings*/) {
    return [](const std::string& /*key*/, const ViewSettings& /*view*/) { return ViewFacts(); };
  };
};

/// How many of the rows are drawn for validation and for testing.
struct HeldOut {
  size_t validation = 0;
  size_t test = 0;
};
HeldOut held_out_rows(const DataSettings& settings, const DataFacts& data);

/// The default of a network that has labels. Rows that are handed over in memory as the split "train" are all for
/// learning.
double usual_test_fraction(const DataFacts& data);

/// What `batch_size = "auto"` needs to know of the job.
struct RankFacts {
  size_t ranks = 1;
  size_t team_size = 1;  ///< how many can share one copy of the parameters
};

/// Fills in every default that depends on other settings, on the data or on the ranks, and refuses settings that do not
/// go together or that the model cannot use. The command, Python and C++ have no other defaults.
Settings resolve(Draft draft, const DataFacts& data, const RankFacts& job = {});

}  // namespace manywing
