#include "cli/match_table.h"

#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "core/text.h"

namespace manywing {

void print_matches(const Words& queries, const Matches& matches, const EmbeddedRows& gallery, MatchFormat format) {
  using Json = nlohmann::ordered_json;
  std::vector<Words> table{{"query", "rank", "id", "row", "score"}};
  if (format == MatchFormat::kCsv) print(join(table[0], ",") + "\n");
  if (format == MatchFormat::kJson) print(R"({"format_version": 1, "results": [)");
  for (size_t q = 0; q < queries.size(); ++q) {
    Json found = Json::array();
    for (size_t rank = 1; rank <= matches[q].size(); ++rank) {
      const auto [id, row, cosine] = neighbour_of(matches[q][rank - 1], gallery);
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
