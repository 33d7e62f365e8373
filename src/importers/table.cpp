#include "importers/table.h"

#include <numeric>
#include <regex>
#include <set>

#include "core/limits.h"
#include "core/rows.h"
#include "core/text.h"
#include "importers/cells.h"

namespace manywing {
namespace {

class Collector final : public CellSink {
 public:
  explicit Collector(const Table& table) : table_(&table), rows_(table.kinds.size(), true) {}

  void put_text(size_t column, std::string_view text) override {
    put_number(column, number_or_missing(text, table_->has_decimal_comma));
  }
  void put_number(size_t column, double value) override {
    if (value == 0) return;
    columns_.push_back(static_cast<std::uint32_t>(column));
    values_.push_back(static_cast<float>(value));
  }
  void end_row() override {
    rows_.append_entries(columns_, values_);
    columns_.clear();
    values_.clear();
  }
  const RowStore& rows() const { return rows_; }

 private:
  const Table* table_;
  RowStore rows_;
  std::vector<std::uint32_t> columns_;
  std::vector<float> values_;
};

}  // namespace

void Table::set_numbers(size_t columns) {
  if (columns == 0 || columns > limits::kColumns)
    refuse("{} has {} columns, but must have 1 to {}.", where(), columns, limits::kColumns);
  kinds.assign(columns, Kind::kNumber);
  parts.assign(1, {"", std::vector<size_t>(columns)});
  std::iota(parts[0].columns.begin(), parts[0].columns.end(), 0);
}

void Table::group_by_names() {
  const bool has_own_ids = std::ranges::count(names, "id", lower) + std::ranges::count(names, "ids", lower) > 0;
  std::set<size_t> taken;
  for (const Part& part : parts) taken.insert(part.columns.begin(), part.columns.end());
  const auto has_part = [&](const std::string& name) { return std::ranges::count(parts, name, &Part::name) > 0; };
  Part rest;
  for (size_t c = 0; c < kinds.size(); ++c) {
    if (taken.contains(c)) continue;
    const std::string name = names.empty() ? "" : lower(names[c]);
    // A column "y" is a target, unless it is one of the coordinates.
    const bool is_label = is_label_name(name) && (name != "y" || std::ranges::count(names, "x", lower) == 0);
    const bool is_index = name == "unnamed: 0" || (c == 0 && name.empty() && names.size() > 1);
    if (!has_part("ids") && (has_own_ids ? name == "id" || name == "ids" : is_index || is_id_name(name))) {
      parts.push_back({"ids", {c}, true});
    } else if (is_index) {
      parts.push_back({"index", {c}, true});
    } else if (is_label || is_id_name(name) || kinds[c] != Kind::kNumber) {
      const bool is_last = c + 1 == kinds.size();
      std::string own = !name.empty() ? name : !is_last ? "" : kinds[c] == Kind::kRanking ? "ranking" : "class";
      if (own.empty() || has_part(own)) own = fmt::format("column{}", c);
      parts.push_back({kinds.size() == 1 && name.empty() ? "" : own, {c}, true});
    } else {
      rest.columns.push_back(c);
    }
  }
  if (!rest.columns.empty()) parts.insert(parts.begin(), rest);
  if (has_part("ids")) id_column = std::ranges::find(parts, "ids", &Part::name)->columns[0];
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

Table transposed(const Table& table) {
  if (std::ranges::count(table.kinds, Table::Kind::kNumber) != std::ssize(table.kinds)) {
    refuse("{} has text, and only numbers can be transposed.", table.where());
  }
  const auto load = [table] {
    Collector collector(table);
    table.read(collector);
    return transposed_sparse(collector.rows().window());
  };
  Table result;
  result.file = table.file;
  result.variable = table.variable;
  result.rows = table.kinds.size();
  result.is_sparse = table.is_sparse;
  result.set_numbers(table.rows ? *table.rows : load().columns());
  result.read = [load](CellSink& sink) {
    const RowStore rows = load();
    for (size_t r = 0; r < rows.rows(); ++r, sink.end_row()) {
      rows.window().for_each_nonzero(r, [&](size_t column, float value) { sink.put_number(column, value); });
    }
  };
  return result;
}

std::vector<size_t> select_columns(const Table& table, const std::string& list) {
  const size_t last = table.kinds.size() - 1;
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
