#include "tables/orientation.h"

#include <algorithm>
#include <map>

#include "core/text.h"
#include "tables/entries.h"

namespace manywing {

std::string list_matrices(const std::vector<Table>& tables) {
  std::vector<std::string> listing;
  for (const Table& table : tables)
    listing.push_back(fmt::format("{} ({} x {})", table.variable, table.rows, table.width));
  return join(listing);
}

void orient(std::vector<Table>& tables, const std::function<bool(const Table&)>& is_transposed_by_user,
            const Warn& note) {
  std::map<size_t, std::pair<size_t, size_t>> votes;  // From matrices with that size at all, and as their rows.
  size_t matrices = 0;
  for (const Table& table : tables) {
    const size_t columns = table.width;
    if (table.column(0).kind == Column::Kind::kText) continue;
    matrices += columns > 1 ? 1 : 0;
    votes[table.rows].first += columns > 1 ? tables.size() : 1;
    ++votes[table.rows].second;
    if (columns > 1 && columns != table.rows) votes[columns].first += tables.size();
  }
  const auto best = std::ranges::max_element(votes, {}, [](const auto& entry) { return entry.second; });
  // Labels that would be left out while they are longer show that the size is not that of the objects.
  const auto is_longer_vector = [&](const Table& table) { return table.width == 1 && table.rows > best->first; };
  if (best == votes.end() || best->second.first / tables.size() < matrices ||
      std::ranges::any_of(tables, is_longer_vector)) {
    refuse(
        "The matrices of {0} have no number of rows in common. Name those of one split, as in NAME={0}:VARIABLE. It "
        "has: {1}.",
        tables.front().file, list_matrices(tables));
  }
  std::erase_if(tables, [&](const Table& table) {
    const bool fits = table.rows == best->first || table.width == best->first;
    if (!fits) note(fmt::format("{} is left out: it has not {} rows", table.where(), best->first));
    return !fits;
  });
  for (Table& table : tables) {
    if (table.rows == best->first || is_transposed_by_user(table)) continue;
    note(fmt::format("{} is transposed, to have {} rows", table.where(), best->first));
    table = transposed(table);
  }
}

}  // namespace manywing
