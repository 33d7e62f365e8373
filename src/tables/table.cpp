#include "tables/table.h"

#include <numeric>
#include <regex>
#include <set>
#include <unordered_map>

#include "core/limits.h"
#include "core/text.h"

namespace manywing {

std::string Table::title(size_t c) const {
  return names.empty() || names[c].empty() ? std::to_string(c) : fmt::format("{} ({})", c, printable(names[c]));
}

void Table::set_matrix(size_t row_count, size_t column_count) {
  if (column_count == 0 || column_count > limits::kColumns)
    refuse("{} has {} columns, but must have 1 to {}.", where(), column_count, limits::kColumns);
  rows = row_count;
  width = column_count;
  columns.assign(1, {});
  parts.assign(1, {"", std::vector<size_t>(width)});
  std::iota(parts[0].columns.begin(), parts[0].columns.end(), 0);
}

Table::Part Table::part(std::string name, std::vector<size_t> chosen) const {
  Words headings;
  for (size_t i = 0; i < chosen.size() && !names.empty(); ++i) headings.push_back(names[chosen[i]]);
  return {std::move(name), std::move(chosen), std::move(headings)};
}

std::vector<const ArrayForm*> known_columns(const Table& table, const ReadOptions& options) {
  std::unordered_map<std::string, const ArrayForm*> owners;
  for (const ArrayForm& form : options.known) {
    if (form.columns == 1 && form.headings.empty()) owners.emplace(folded(form.name), &form);
    for (const std::string& heading : form.headings) owners.emplace(folded(heading), &form);
  }
  std::vector<const ArrayForm*> known(table.width);
  for (size_t c = 0; c < table.width && !owners.empty(); ++c) {
    const auto found = owners.find(table.names.empty() ? fmt::format("column{}", c) : folded(table.names[c]));
    if (found != owners.end()) known[c] = found->second;
  }
  return known;
}

std::string plain_name(const std::string& text) {
  if (!is_utf8(text)) refuse("A column's or a file's name is not UTF-8. Save the file as UTF-8.");
  std::string name;
  for (const char letter : text) {
    const bool is_plain =
        std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '-' || (letter & 0x80) != 0;
    if (is_plain || (!name.empty() && name.back() != '_')) name += is_plain ? letter : '_';
  }
  if (name.ends_with('_')) name.pop_back();
  return name.empty() ? "x" : name;
}

std::vector<size_t> select_columns(const Table& table, const std::string& list) {
  const size_t last = table.width - 1;
  std::set<size_t> chosen;
  for (const std::string& item : split_at(list, ',')) {
    std::smatch range;
    if (std::regex_match(item, range, std::regex(R"((\d{1,9})(-(\d{1,9})?)?)"))) {
      const size_t first = std::stoul(range[1]);
      const size_t end = range[3].matched ? std::stoul(range[3]) : range[2].matched ? last : first;
      if (first > end || end > last) refuse("{} has no columns {}: it has 0 to {}.", table.where(), item, last);
      for (size_t c = first; c <= end; ++c) chosen.insert(c);
      continue;
    }
    auto named = std::ranges::find(table.names, item);
    if (named == table.names.end()) named = std::ranges::find(table.names, lower(item), lower);
    if (named == table.names.end() && item != "last") {
      refuse("{} has no column \"{}\". {}", table.where(), item,
             table.names.empty() ? "Give numbers, such as 0-9." : suggest(item, table.names));
    }
    chosen.insert(named == table.names.end() ? last : static_cast<size_t>(named - table.names.begin()));
  }
  return {chosen.begin(), chosen.end()};
}

}  // namespace manywing
