#include "tables/arrangement.h"

#include <set>

#include "core/text.h"

namespace manywing {
namespace {

bool is_called_id(const std::string& name) { return lower(name) == "id" || lower(name) == "ids"; }

/// Lower is better. Nothing if the column cannot be the ids.
std::optional<int> claim_to_be_ids(const Table& table, size_t c) {
  const std::string name = table.names.empty() ? "?" : table.names[c];
  const Column& column = table.column(c);
  const bool is_text = column.kind == Column::Kind::kText;
  if (column.is_empty || (!is_text && column.has_fractions)) return std::nullopt;
  if (is_called_id(name)) return 0;
  if (table.width == 1 || is_label_name(name)) return std::nullopt;
  const bool is_unique = column.never_repeats && (!column.has_sentences || is_id_name(name)) && !column.has_dates;
  if (c == 0 && is_text && is_unique) return 1;
  if (ends_in_id(name) && is_unique) return 2;
  if (c == 0 && is_unnamed(name)) return 3;
  return is_id_name(name) && is_unique && (is_text || lower(name) == "index") ? std::optional(4) : std::nullopt;
}

std::set<size_t> columns_in_parts(const Table& table) {
  std::set<size_t> taken;
  for (const Table::Part& part : table.parts) taken.insert(part.columns.begin(), part.columns.end());
  return taken;
}

/// The name of the array that a column makes by itself, or nothing if it goes with the other numbers.
std::optional<std::string> own_name(const Table& table, size_t c) {
  const std::string name = table.names.empty() ? "" : lower(table.names[c]);
  const Column::Kind kind = table.column(c).kind;
  // A column "y" is a target, unless it is one of the coordinates.
  if (is_label_name(name) && (name != "y" || !place_of_name(table.names, "x"))) return name;
  if (kind == Column::Kind::kNumber) return std::nullopt;
  if (!name.empty() || table.width == 1) return name;
  return c + 1 < table.width ? fmt::format("column{}", c) : kind == Column::Kind::kRanking ? "ranking" : "class";
}

}  // namespace

bool may_be_ids(const Table& table, size_t column) {
  return column == 0 || (!table.names.empty() && (is_id_name(table.names[column]) || ends_in_id(table.names[column])));
}

std::optional<size_t> find_ids(const Table& table, const ReadOptions& options) {
  for (const std::string& heading : options.id_headings) {
    if (const auto place = place_of_name(table.names, heading)) return place;
  }
  const std::set<size_t> taken = columns_in_parts(table);
  const std::vector<const ArrayForm*> known = known_columns(table, options);
  std::optional<std::pair<int, size_t>> best;
  for (size_t c = 0; c < table.width; ++c) {
    if (taken.contains(c) || (known[c] != nullptr && known[c]->name != "ids")) continue;
    const auto claim = known[c] != nullptr ? -1 : may_be_ids(table, c) ? claim_to_be_ids(table, c) : std::nullopt;
    if (claim && (!best || *claim < best->first)) best = {*claim, c};
  }
  return best ? std::optional(best->second) : std::nullopt;
}

void arrange(Table& table, const Warn& note) {
  const std::set<size_t> taken = columns_in_parts(table);
  std::set<std::string> names{"ids"};
  for (const Table::Part& part : table.parts) names.insert(part.name);
  Table::Part rest;
  for (size_t c = 0; c < table.width; ++c) {
    Column& column = table.columns[c];
    const bool is_too_long = !column.is_whole && !column.has_fractions && !column.has_fixed_kind;
    if (is_too_long && !table.names.empty() && ends_in_id(table.names[c])) column.kind = Column::Kind::kText;
    const bool is_index = c == 0 && !table.names.empty() && is_unnamed(table.names[0]) && column.is_plain;
    if (c == table.id_column) {
      table.parts.push_back(table.part("ids", {c}));
    } else if (is_index && table.id_column) {
      note(fmt::format("{}: leaving out the first column, which has no name and numbers the rows", table.where()));
    } else if (const auto name = taken.contains(c) ? std::nullopt : own_name(table, c)) {
      const std::string plain = name->empty() ? "" : plain_name(*name);
      table.parts.push_back(table.part(names.insert(plain).second ? plain : fmt::format("column{}", c), {c}));
    } else if (!taken.contains(c)) {
      rest.columns.push_back(c);
    }
  }
  if (!rest.columns.empty()) table.parts.insert(table.parts.begin(), table.part("", std::move(rest.columns)));
}

}  // namespace manywing
