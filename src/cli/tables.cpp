#include <cmath>

#include "cli/command.h"
#include "cli/texts.h"
#include "core/text.h"
#include "report/run.h"

namespace manywing {
namespace {

/// Ten places wide.
std::string figure(double value) {
  return std::abs(value) < 1000 ? fmt::format("{:>10.4f}", value)
                                : fmt::format(" {:>9.{}g}", value, std::abs(value) < 1e7 ? 7 : 3);
}

std::string section(const FigureTable& table) {
  if (table.figures.empty()) return "";
  size_t width = 20;
  for (const auto& [name, value] : table.figures.items()) width = std::max(width, printable(name).size());
  std::string text = fmt::format("\n{}\n  {:<{}}{:>10}", printable(table.title), "", width, "model");
  for (const auto& baseline : table.baselines) text += fmt::format("{:>10}", baseline.first);
  if (!table.baselines.empty()) text += fmt::format("{:>10}", "change");
  text += table.intervals.empty() ? "\n" : "  95% interval\n";
  for (const auto& [name, value] : table.figures.items()) {
    if (!value.is_number()) continue;
    text += fmt::format("  {:<{}}{}", printable(name), width, figure(value.get<double>()));
    for (const auto& baseline : table.baselines) text += figure(baseline.second.value(name, 0.0));
    const double base = table.baselines.empty() ? 0 : table.rival().value(name, 0.0);
    const std::optional<double> change = change_in_percent(value, base);
    const std::string interval = table.interval_of(name, 3);
    if (change) text += fmt::format("{:>+9.1f}%", *change);
    if (!interval.empty()) text += std::string(change || table.baselines.empty() ? 2 : 12, ' ') + interval;
    text += '\n';
  }
  return text;
}

std::string retrieval_title(const Json& protocol) {
  const std::string gallery = protocol["gallery"];
  const size_t unlabelled = protocol["unlabelled_queries"];
  const auto from = [&](const char* key) { return protocol.contains(key) ? " from " + join(protocol[key]) : ""; };
  return fmt::format("Retrieval: {} queries{}{} among the {} rows{}", protocol["queries"].get<size_t>(),
                     from("query_views"), unlabelled > 0 ? fmt::format(" ({} without a label)", unlabelled) : "",
                     protocol["split"] == gallery ? "other" : "/" + gallery, from("gallery_views"));
}

}  // namespace

std::string result_table(const std::string& metrics_json) {
  const Json all = Json::parse(metrics_json);
  const bool has_test = has_test_results(all);
  const Json& results = has_test ? all : all.at("validation");
  std::string body = section(retrieval_table(has_test ? retrieval_title(all["protocol"]) : "Retrieval", results));
  body += section(clustering_table(results));
  for (const FigureTable& table : task_tables(all, results)) body += section(table);
  constexpr size_t kMostViews = 3;
  for (const FigureTable& table : imputation_tables(all, kMostViews)) body += section(table);
  const std::string mixing = section(mixing_table(all));
  if (body.empty() && !mixing.empty()) return mixing.substr(1);
  body += mixing;
  if (body.empty())
    return "Nothing was measured: that takes test or validation rows, and a target to predict or evaluate.relevance.\n";
  if (!has_test)
    return fmt::format("Results on {} {} rows (the data has no /test with labels)\n{}", results["rows"].get<size_t>(),
                       results.contains("out_of_fold") ? "out-of-fold" : "validation", body);
  const Json& protocol = all["protocol"];
  return fmt::format("Results on {} {}rows{}\n{}", protocol["rows"].get<size_t>(),
                     protocol["split"] == "all" ? "" : protocol["split"].get<std::string>() + " ",
                     protocol["synthetic"] ? " of SYNTHETIC data" : "", body);
}

void print_matches(const Words& queries, const Matches& matches, MatchFormat format) {
  std::vector<Words> table{{"query", "rank", "id", "row", "score"}};
  if (format == MatchFormat::kCsv) print(join(table[0], ",") + "\n");
  if (format == MatchFormat::kJson) print(R"({"format_version": 1, "results": [)");
  for (size_t q = 0; q < queries.size(); ++q) {
    Json found = Json::array();
    for (size_t rank = 1; rank <= matches[q].size(); ++rank) {
      const auto& [id, row, cosine] = matches[q][rank - 1];
      const double score = std::round(1e6 * cosine) / 1e6;
      if (format == MatchFormat::kJson) {
        found.push_back({{"id", id}, {"row", row}, {"score", score}});
      } else if (format == MatchFormat::kCsv) {
        print(fmt::format("{},{},{},{},{:.6f}\n", csv_cell(queries[q]), rank, csv_cell(id), row, score));
      } else {
        table.push_back({queries[q], std::to_string(rank), id, std::to_string(row), fmt::format("{:.4f}", score)});
      }
    }
    if (format != MatchFormat::kJson) continue;
    print(q == 0 ? "\n" : ",\n");
    print(Json{{"query", queries[q]}, {"matches", found}}.dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  if (format == MatchFormat::kJson) print("\n]}\n");
  if (format == MatchFormat::kTable) print(aligned(table));
}

}  // namespace manywing
