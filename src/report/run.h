#pragma once

#include <nlohmann/json.hpp>

#include "config/settings.h"
#include "data/sources/dataset.h"
#include "storage/files.h"

namespace manywing {

using Json = nlohmann::ordered_json;

/// The figures of one task, of retrieval or of clustering, and what they are compared with.
struct FigureTable {
  std::string title;
  Json figures;
  std::vector<std::pair<std::string, Json>> baselines;  ///< by the name of their column

  /// The baseline that the change is measured against: the one with the best `map` or `nmi`, or else the last.
  const Json& rival() const;
  /// Such as "0.91 to 0.97", or nothing.
  std::string interval_of(const std::string& figure, int decimals) const;

  Json intervals = Json::object();  ///< by figure, if there are any
};

/// Nothing where the baseline is so near 0 that a ratio would mislead.
inline std::optional<double> change_in_percent(double figure, double baseline) {
  if (baseline <= std::abs(figure) / 10) return std::nullopt;
  return 100 * (figure / baseline - 1);
}

/// Whether the figures to show of a metrics.json are those of its test rows, and not of its validation rows.
bool has_test_results(const Json& metrics);

/// Of a metrics.json. `results` is that, or its validation part.
std::vector<FigureTable> task_tables(const Json& metrics, const Json& results);
FigureTable retrieval_table(const std::string& title, const Json& results);
/// It has no figures if the labels were no classes.
FigureTable clustering_table(const Json& results);
/// Of a metrics.json. It has no figures without `data.batch_key`.
FigureTable mixing_table(const Json& metrics);
/// Of hidden cells, and of hidden views. A figure's name starts with that of its view. More than `most_views` are
/// pooled.
std::vector<FigureTable> imputation_tables(const Json& metrics, size_t most_views);

/// What a run folder says of its run, finished or not.
struct Run {
  explicit Run(const fs::path& path);

  struct Stage {
    std::string title;        ///< such as "joint 1", or "harmonium c1=0.1 c2=10"
    std::vector<Json> lines;  ///< of the log

    double seconds() const;
  };

  bool is_finished() const { return !metrics.is_null(); }
  std::string name() const;
  /// The figures of the test rows, or else of the validation rows.
  const Json& results() const { return has_test_results(metrics) ? metrics : metrics.at("validation"); }

  fs::path folder;
  fs::path model;  ///< model.h5, or the newest checkpoint of an unfinished run; empty if there is neither
  Settings settings;
  std::optional<Dataset> data;  ///< if it is open already
  std::vector<Stage> stages;
  Json metrics;
};

}  // namespace manywing
