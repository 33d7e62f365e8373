#include "importers/shared_key.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_set>

#include "core/names.h"
#include "core/text.h"
#include "importers/cells.h"

namespace manywing {
namespace {

constexpr size_t kFewestRows = 20;

struct KeyColumn {
  Words values;
  std::unordered_set<std::string> distinct;

  double lowest = std::numeric_limits<double>::max();  ///< of its numbers
  double highest = 0;
  size_t blanks = 0;

  bool is_unique() const { return distinct.size() == values.size(); }
  bool is_text() const { return lowest > highest; }
  /// Small numbers with few gaps between them, which any two ranks or counts have in common.
  bool fills_its_range() const {
    const auto rows = static_cast<double>(values.size());
    return !is_text() && lowest <= rows && highest - lowest <= 4 * rows;
  }
  bool has_sentences() const { return blanks >= 3 * values.size(); }
  bool repeats_often() const { return values.size() >= kFewestRows && 10 * distinct.size() < 9 * values.size(); }
};

/// Keeps the values of some columns, and gives up on each as soon as it can be no key.
class KeyCollector final : public CellSink {
 public:
  struct NoneLeft : std::exception {};

  KeyCollector(const Table& table, const Words& headings) : table_(&table) {
    for (const size_t place : match_columns(headings, table.names).places) columns[place];
  }

  void put_text(size_t column, std::string_view text) override {
    const auto found = columns.find(column);
    if (found == columns.end()) return;
    const std::optional<double> number = parse_number(text, table_->has_decimal_comma);
    if (number && *number != std::floor(*number)) {
      columns.erase(found);
      return;
    }
    KeyColumn& key = found->second;
    key.distinct.insert(key.values.emplace_back(number ? fmt::format("{}", *number) : text));
    key.blanks += std::ranges::count(text, ' ');
    if (!number) return;
    key.lowest = std::min(key.lowest, *number);
    key.highest = std::max(key.highest, *number);
  }
  void put_number(size_t column, double value) override { put_text(column, fmt::format("{}", value)); }
  void end_row() override {
    // A few repeats among the first rows prove nothing.
    if (++rows_ % kRowsBetweenChecks == 0) drop_repeating();
    if (columns.empty()) throw NoneLeft();
  }
  void drop_repeating() {
    std::erase_if(columns,
                  [](const auto& entry) { return entry.second.repeats_often() || entry.second.has_sentences(); });
  }

  std::map<size_t, KeyColumn> columns;

 private:
  static constexpr size_t kRowsBetweenChecks = 100;

  const Table* table_;
  size_t rows_ = 0;
};

/// By heading, those that could be keys.
std::map<std::string, KeyColumn> read_candidates(const Table& table, const Words& headings) {
  KeyCollector collector(table, headings);
  try {
    table.read(collector);
  } catch (const KeyCollector::NoneLeft&) {
    return {};
  }
  collector.drop_repeating();
  std::map<std::string, KeyColumn> candidates;
  const std::vector<size_t> places = match_columns(headings, table.names).places;
  for (size_t h = 0; h < headings.size(); ++h) {
    if (collector.columns.contains(places[h])) candidates[headings[h]] = std::move(collector.columns.at(places[h]));
  }
  return candidates;
}

bool mostly_overlap(const KeyColumn& one, const KeyColumn& other) {
  const auto shared = static_cast<size_t>(
      std::ranges::count_if(one.distinct, [&](const std::string& value) { return other.distinct.contains(value); }));
  return shared >= kFewestRows && 2 * shared >= std::min(one.distinct.size(), other.distinct.size());
}

/// Not only an index that numbers the rows.
bool has_own_ids(const Table& table) {
  if (!table.id_column) return false;
  const std::string& name = table.names[*table.id_column];
  return table.kinds[*table.id_column] == Table::Kind::kText || !is_unnamed(name);
}

/// What all files show of one column.
struct Evidence {
  bool is_unique = true;
  bool differs_in_order = false;
};

}  // namespace

SharedKey find_shared_key(const std::vector<Table>& tables) {
  const auto is_nameless = [](const Table& table) { return table.names.empty(); };
  if (tables.size() < 2 || std::ranges::any_of(tables, is_nameless) || std::ranges::all_of(tables, has_own_ids))
    return {};
  Words headings = tables[0].names;
  for (const Table& table : tables) {
    const Words lacking = match_columns(headings, table.names).lacking;
    const std::unordered_set<std::string> absent(lacking.begin(), lacking.end());
    std::erase_if(headings, [&](const std::string& name) {
      return absent.contains(name) || is_label_name(name) || is_unnamed(name);
    });
  }
  if (headings.empty()) return {};

  const auto first = read_candidates(tables[0], headings);
  std::erase_if(headings, [&](const std::string& name) { return !first.contains(name); });
  std::map<std::string, Evidence> evidence;
  for (size_t t = 1; t < tables.size() && !headings.empty(); ++t) {
    const auto own = read_candidates(tables[t], headings);
    std::erase_if(headings, [&](const std::string& name) {
      return !own.contains(name) || !mostly_overlap(first.at(name), own.at(name));
    });
    for (const std::string& name : headings) {
      evidence[name].is_unique &= first.at(name).is_unique() && own.at(name).is_unique();
      evidence[name].differs_in_order |= own.at(name).values != first.at(name).values;
    }
  }
  std::erase_if(headings, [&](const std::string& name) {
    return !evidence[name].differs_in_order && first.at(name).fills_its_range();  // Each file may count its rows.
  });
  // Any other column that agrees in every row shows that the rows are in step. A number may be a measurement.
  for (const std::string& name : headings) {
    if (evidence[name].differs_in_order) continue;
    const bool is_name = first.at(name).is_text() && evidence[name].is_unique && headings.size() == 1;
    return {is_name ? name : ""};
  }
  const auto is_doubtful = [&](const std::string& name) {
    return first.at(name).fills_its_range() && !ends_in_id(name) && !is_id_name(name);
  };
  const auto best = std::ranges::min_element(
      headings, {}, [&](const std::string& name) { return std::pair(is_doubtful(name), !evidence[name].is_unique); });
  return best == headings.end() ? SharedKey() : SharedKey{*best, is_doubtful(*best)};
}

}  // namespace manywing
