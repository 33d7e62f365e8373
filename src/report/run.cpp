#include "report/run.h"

#include "core/text.h"
#include "trained/model_file.h"

namespace manywing {
namespace {

fs::path newest_model(const fs::path& folder) {
  // A finished run that was given more epochs keeps its earlier model until it has finished again.
  const bool has_model = fs::exists(folder / "model.h5");
  if (has_model && fs::exists(folder / "metrics.json")) return folder / "model.h5";
  fs::path newest;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder / "checkpoints", absent)) {
    if (entry.path().extension() == ".h5") newest = std::max(newest, entry.path());
  }
  return newest.empty() && has_model ? folder / "model.h5" : newest;
}

Json parse(const std::string& text, const fs::path& file, const char* key) {
  Json json = Json::parse(text, nullptr, false);
  if (!json.contains(key)) refuse("{} is damaged. Run the `train` command again, which rewrites it.", file.string());
  if (json.value("format_version", 1) > 1) refuse("{} has a newer format. Use a newer manywing.", file.string());
  return json;
}

}  // namespace

Run::Run(const fs::path& path) : folder(path), model(newest_model(path)) {
  if (!fs::exists(folder / "log.jsonl") && !fs::exists(folder / "model.h5"))
    refuse("{} is not the folder of a run: it has no log.jsonl.", folder.string());
  // The folder's config.toml may be the user's own, which lacks what the command line gave.
  settings = model.empty() ? resolve(read_draft(Config::from_file(folder / "config.toml")), {})
                           : read_description(open_sealed(model)).settings;
  if (fs::exists(folder / "metrics.json"))
    metrics = parse(read_file(folder / "metrics.json"), folder / "metrics.json", "validation");
  Words lines = split_at(fs::exists(folder / "log.jsonl") ? read_file(folder / "log.jsonl") : "", '\n');
  lines.pop_back();  // Empty, or still being written.
  for (const std::string& text : lines) {
    Json line = parse(text, folder / "log.jsonl", "stage");
    std::string title = line.at("stage");
    if (line.value("layer", 0) > 0) title += fmt::format(" {}", line.value("layer", 0));
    const Json candidate = line.value("candidate", Json::object());
    for (const auto& [key, value] : candidate.items()) title += fmt::format(" {}={}", key, value.get<double>());
    if (stages.empty() || stages.back().title != title) stages.push_back({title, {}});
    stages.back().lines.push_back(std::move(line));
  }
}

double Run::Stage::seconds() const {
  double total = 0;
  for (const Json& line : lines) total += line.value("seconds", 0.0);
  return total;
}

std::string Run::name() const { return fs::weakly_canonical(folder).filename(); }

bool has_test_results(const Json& metrics) {
  const auto has_figures = [](const Json& part) { return !part.at("retrieval").empty() || !part.at("tasks").empty(); };
  if (!metrics.contains("protocol")) return false;
  if (has_figures(metrics) || !metrics.contains("validation")) return true;
  return metrics.contains("imputation") && !has_figures(metrics.at("validation"));
}

const Json& FigureTable::rival() const {
  const auto merit = [](const Json& scores) { return scores.value("map", scores.value("nmi", 0.0)); };
  const auto is_weaker = [&](const auto& a, const auto& b) { return merit(a.second) < merit(b.second); };
  return std::max_element(baselines.rbegin(), baselines.rend(), is_weaker)->second;
}

std::string FigureTable::interval_of(const std::string& figure, int decimals) const {
  if (!intervals.contains(figure)) return "";
  const std::array<double, 2> ends = intervals.at(figure);
  return fmt::format("{0:.{2}f} to {1:.{2}f}", ends[0], ends[1], std::abs(ends[1]) < 1000 ? decimals : 0);
}

std::vector<FigureTable> task_tables(const Json& metrics, const Json& results) {
  std::vector<FigureTable> tables;
  for (const auto& [name, figures] : results.at("tasks").items()) {
    const Json protocol = metrics.value("task_protocols", Json::object()).value(name, Json::object());
    FigureTable& table = tables.emplace_back(FigureTable{"Task " + name, figures, {}});
    table.intervals = results.value("intervals", Json::object()).value(name, Json::object());
    if (protocol.contains("transformed_by"))
      table.title += " (in the units after " + join(protocol.at("transformed_by")) + ")";
    if (protocol.contains("hidden_views")) table.title += ", with " + join(protocol.at("hidden_views")) + " hidden";
    if (protocol.contains("leaking_views")) table.title += ", whose target is also the input";
    for (const char* constant : {"majority", "mean"}) {
      if (figures.contains(constant)) table.baselines.emplace_back(constant, figures.at(constant));
    }
    if (figures.contains("baseline"))
      table.baselines.emplace_back(fmt::format("{}-NN", protocol.value("neighbours", 30)), figures.at("baseline"));
  }
  return tables;
}

FigureTable retrieval_table(const std::string& title, const Json& results) {
  FigureTable table{title, results.at("retrieval"), {}};
  for (const auto& [key, heading] :
       {std::pair("baseline", "baseline"), {"pca", "PCA"}, {"cca", "CCA"}, {"best_view", "one view"}}) {
    if (!results.value(key, Json()).empty()) table.baselines.emplace_back(heading, results.at(key));
  }
  if (results.contains("best_view"))
    table.title += fmt::format("; the best single view is {}", results.at("protocol").value("best_view", ""));
  return table;
}

std::vector<FigureTable> imputation_tables(const Json& metrics, size_t most_views) {
  if (!metrics.contains("imputation")) return {};
  const Json& protocol = metrics.at("imputation_protocol");
  const std::string start = fmt::format("Imputation: {}{}", counted(protocol.at("rows"), "row"),
                                        protocol.at("refitted") ? ", by an imputer fitted without them" : "");
  const Json& by_view = metrics.at("imputation");
  const Json& shown =
      std::max(by_view.at("cells").size(), by_view.at("views").size()) > most_views ? by_view.at("pooled") : by_view;
  const auto table_of = [&](const char* part, const std::string& hidden) {
    FigureTable table{start + ", with " + hidden + " hidden", Json::object(), {}};
    Json mean = Json::object();
    Json nearest = Json::object();
    for (const auto& [view, scores] : shown.at(part).items()) {
      for (const auto& [figure, of_mean] : scores.at("mean").items()) {
        const std::string name = view + " " + figure;
        table.figures[name] = scores.at(figure);
        mean[name] = of_mean;
        if (scores.contains("baseline")) nearest[name] = scores.at("baseline").at(figure);
      }
    }
    table.baselines.emplace_back("mean", mean);
    if (!nearest.empty()) table.baselines.emplace_back(fmt::format("{}-NN", protocol.value("neighbours", 0)), nearest);
    return table;
  };
  return {table_of("cells", fmt::format("{:g}% of the cells", 100 * protocol.value("hidden_share", 0.0))),
          table_of("views", "one view at a time")};
}

FigureTable mixing_table(const Json& metrics) {
  if (!metrics.contains("batches")) return {};
  const Json& protocol = metrics.at("batches_protocol");
  return {fmt::format("Batches: {} rows among {}; 1 is as mixed as by chance", protocol.value("rows", 0),
                      protocol.value("within_classes", false) ? "those of their class" : "each other"),
          metrics.at("batches"),
          {{"baseline", metrics.at("batches").at("baseline")}}};
}

FigureTable clustering_table(const Json& results) {
  if (!results.contains("clustering")) return {};
  const Json& protocol = results.at("clustering_protocol");
  const size_t rows = protocol.at("rows");
  const size_t labelled = protocol.at("labelled_rows");
  FigureTable table{fmt::format("Clustering: {} rows in {} clusters{}", rows, protocol.value("clusters", 0),
                                labelled < rows ? fmt::format(", scored on {} of them", labelled) : ""),
                    results.at("clustering"),
                    {}};
  if (table.figures.contains("pca")) table.baselines.emplace_back("PCA", table.figures.at("pca"));
  if (table.figures.contains("best_view")) table.baselines.emplace_back("one view", table.figures.at("best_view"));
  return table;
}

}  // namespace manywing
