#include "tables/joining.h"

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "core/cells.h"
#include "core/text.h"

namespace manywing {
namespace {

/// Files may spell the same id in two ways.
Words comparable(Words ids) {
  for (std::string& id : ids) {
    // pandas writes whole numbers so, once their column has had a missing value.
    if (id.ends_with(".0") && parse_number(id)) id.resize(id.size() - 2);
    id = composed(id);
  }
  return ids;
}

size_t count_shared(const Words& one, const Words& other) {
  const std::unordered_set<std::string_view> known(one.begin(), one.end());
  return static_cast<size_t>(std::ranges::count_if(other, [&](const std::string& id) { return known.contains(id); }));
}

/// Numbers can agree by chance, so they need the same name too, or `id` for one that has or lies among all the other's.
bool are_same_ids(const RowList& one, const RowList& other, bool are_named_by_user) {
  const size_t shared = count_shared(one.ids, other.ids);
  if (shared == 0 || !parse_number(one.ids[0]) || one.ids == other.ids) return shared > 0;
  const bool is_shifted = counts_up(one.ids) && counts_up(other.ids) && one.rows == other.rows &&
                          std::set{one.ids[0], other.ids[0]} == std::set<std::string>{"0", "1"};
  if (is_shifted) return false;
  if (are_named_by_user || words_in(one.heading) == words_in(other.heading)) return true;
  return shared >= std::min(one.rows, other.rows) && (lower(one.heading) == "id" || lower(other.heading) == "id");
}

std::vector<size_t> places_of(const RowList& list, const std::unordered_map<std::string_view, size_t>& row_of,
                              const Warn& note) {
  std::vector<size_t> places(row_of.size(), kLackingRow);
  Words surplus;
  for (size_t r = 0; r < list.rows; ++r) {
    const std::string& id = list.ids[r];
    if (id.empty()) refuse("{} row {} has no id, so it cannot be joined.", list.where, r);
    if (!row_of.contains(id)) {
      surplus.push_back(id);
    } else if (std::exchange(places[row_of.at(id)], r) != kLackingRow) {
      refuse("{} has the id {} more than once, so its rows cannot be joined by id.", list.where, shown(id));
    }
  }
  if (!surplus.empty()) {
    note(
        fmt::format("warning: leaving out {} of {} that the split has not, such as {}. To keep them, import all files "
                    "in one command",
                    counted(surplus.size(), "row"), list.where, shown(surplus[0])));
  }
  return places;
}

/// The rows keep the order in which their ids first come. Only the first `giving` lists give rows.
RowOrder unite(const std::vector<RowList>& lists, size_t giving, const Warn& note) {
  RowOrder order;
  std::unordered_map<std::string_view, size_t> row_of;
  for (const RowList& list : std::span(lists).first(giving)) {
    for (const std::string& id : list.ids) {
      if (row_of.emplace(id, order.ids.size()).second) order.ids.push_back(id);
    }
  }
  order.rows = order.ids.size();
  for (const RowList& list : lists) {
    std::vector<size_t> places = places_of(list, row_of, note);
    if (const auto lacking = std::ranges::find(places, kLackingRow); lacking != places.end()) {
      note(fmt::format("{} lacks {} of the {} ids, such as {}. Those rows have its arrays missing", list.where,
                       std::ranges::count(places, kLackingRow), order.rows,
                       shown(order.ids[lacking - places.begin()])));
    }
    if (list.ids != order.ids) order.places[list.where] = std::move(places);
  }
  return order;
}

/// Matched by position, files whose rows a column identifies in another order would be wrong in silence.
void require_no_other_key(const Table& one, const Table& other) {
  const auto could_be_key = [](const Table& table, size_t c) {
    return table.column(c).is_whole && !table.column(c).has_missing && c != table.id_column;
  };
  const ColumnMatch match = match_columns(one.names, other.names);
  std::vector<size_t> own;
  std::vector<size_t> others;
  for (size_t c = 0; c < one.names.size() && !one.is_sparse && !other.is_sparse; ++c) {
    const size_t place = match.places[c];
    // Bytes repeat in all but the smallest tables.
    const bool must_repeat = one.column(c).size == Column::Size::kByte && one.rows > 256;
    if (place == ColumnMatch::kLacking || must_repeat || parse_number(one.names[c])) continue;
    if (one.column(c).kind != Column::Kind::kNumber || other.column(place).kind != Column::Kind::kNumber) continue;
    if (!could_be_key(one, c) || !could_be_key(other, place)) continue;
    own.push_back(c);
    others.push_back(place);
  }
  constexpr size_t kMostLookedAt = 4;
  for (size_t i = 0; i < std::min(own.size(), kMostLookedAt); ++i) {
    const Words keys = read_column(one, own[i]);
    if (std::set(keys.begin(), keys.end()).size() < keys.size()) continue;
    const Words other_keys = read_column(other, others[i]);
    if (keys == other_keys || 2 * count_shared(keys, other_keys) <= keys.size()) continue;
    refuse(
        "{} and {} have the same numbers in the column {}, but in another order. If it identifies the rows, name it "
        "with --id-column. If the files list the same rows in the same order, name the columns as in NAME=FILE:1-9.",
        one.where(), other.where(), shown(one.names[own[i]]));
  }
}

RowOrder by_position(const std::vector<RowList>& lists, const std::vector<Source>& sources) {
  const size_t rows = lists[0].rows;
  for (const Source& source : sources) {
    const Table& table = source.table;
    if (table.rows == rows) continue;
    const std::string remedy = table.width == rows ? "Give --transpose " + table.parts.at(0).name
                               : std::max(rows, table.rows) - std::min(rows, table.rows) == 1
                                   ? "One of them may have a header: see --header"
                                   : "To join them, name a column that both have with --id-column. If they are "
                                     "different rows, give another --split";
    refuse("{} has {} rows, but {} has {}. {}.", table.where(), table.rows, lists[0].where, rows, remedy);
  }
  const bool has_own_ids =
      std::ranges::all_of(lists, [](const RowList& list) { return !list.ids.empty() && !counts_up(list.ids); });
  for (const Source& source : std::span(sources).subspan(1)) {
    if (!has_own_ids && !source.has_chosen_columns && !sources[0].has_chosen_columns)
      require_no_other_key(sources[0].table, source.table);
  }
  return {rows, {}, {}};
}

/// Each row's values, to compare them by. A row with a missing cell has nothing.
std::vector<std::optional<std::string>> spelled_rows(const Array& array) {
  const std::vector<std::uint8_t> complete = array.complete_rows(0, array.rows());
  std::vector<std::optional<std::string>> spelled(array.rows());
  array.in_blocks(0, array.rows(), [&](size_t first, size_t count) {
    const Words texts = array.holds_text() ? array.read_texts(first, count) : Words();
    const RowStore numbers = array.holds_text() ? RowStore() : array.read(first, count);
    for (size_t r = 0; r < count; ++r) {
      if (complete[first + r] == 0) continue;
      std::string& row = spelled[first + r].emplace();
      for (size_t c = 0; c < array.columns() && array.holds_text(); ++c) row += texts[r * array.columns() + c] + '\0';
      if (!array.holds_text())
        numbers.window().for_each_nonzero(r, [&](size_t c, float value) { row += fmt::format("{}:{} ", c, value); });
    }
  });
  return spelled;
}

[[noreturn]] void refuse_difference(const std::string& name, const Array& one, const Array& other,
                                    const RowOrder& order, size_t row) {
  refuse(
      "{0} has other `{1}` than {2} {3}, and import replaces no data. {4}If they are different things, name the "
      "columns as in NAME={0}:0-9.",
      one.where(), name, other.where(),
      order.ids.empty() ? fmt::format("in row {}", row) : "for the id " + shown(order.ids[row]),
      order.ids.empty() ? "If its rows are in another order, see --id-column. " : "");
}

void require_one_form(const std::string& name, const Array& one, const Array& other) {
  if (one.form() != other.form())
    refuse("{} gives `{}` {}, but {} gives it {}.", one.where(), name, one.form(), other.where(), other.form());
}

}  // namespace

RowOrder order_rows(const std::vector<Source>& sources, const std::optional<RowList>& stored,
                    const ReadOptions& options) {
  std::vector<RowList> lists;
  if (stored) lists.push_back(*stored);
  const auto is_first_file = [&](const Source& source) { return source.table.where() == sources[0].table.where(); };
  if (!stored && std::ranges::all_of(sources, is_first_file))
    return by_position({{sources[0].table.where(), sources[0].table.rows, {}, ""}}, sources);
  for (const Source& source : sources) {
    const Table& table = source.table;
    const bool gives_ids = std::ranges::count(table.parts, "ids", &Table::Part::name) > 0;
    auto list = std::ranges::find(lists, table.where(), &RowList::where);
    if (list == lists.end()) list = lists.insert(list, {table.where(), table.rows, {}, "", true});
    if (!table.id_column || (!list->ids.empty() && !gives_ids)) continue;
    list->ids = read_column(table, *table.id_column);
    list->heading = table.names.empty() ? "" : table.names[*table.id_column];
    list->is_aside = !gives_ids;
  }
  Words files;
  std::vector<const RowList*> with_ids;
  for (RowList& list : lists) {
    files.push_back(list.where);
    list.ids = comparable(std::move(list.ids));
    if (!list.ids.empty()) with_ids.push_back(&list);
  }
  const auto differs = [&](const RowList* list) { return list->ids != with_ids[0]->ids; };
  if (std::ranges::none_of(with_ids, differs)) {
    const bool is_one_file = !stored && std::ranges::all_of(sources, [&](const Source& source) {
      return source.table.file == sources[0].table.file;
    });
    RowOrder order = by_position(lists, sources);
    if (with_ids.size() < lists.size() && !is_one_file)
      options.note(fmt::format("The rows of {} are matched by position (see --id-column)", join(files, " and ")));
    return order;
  }
  const RowList& first = *with_ids[0];
  for (const RowList* list : with_ids) {
    if (are_same_ids(first, *list, options.id_headings.size() > 1)) continue;
    const std::string problem = fmt::format("The ids of {} (such as {}) are not those of {} (such as {})", list->where,
                                            shown(list->ids[0]), first.where, shown(first.ids[0]));
    if (!list->is_aside && !first.is_aside) {
      refuse(
          "{}. Write them alike, or give --id-column for each of their names. If they are different rows, give another "
          "--split. If the files list the same rows in the same order, name the columns as in NAME=FILE:1-9.",
          problem);
    }
    options.note(problem + ", so the rows are matched by position");
    return by_position(lists, sources);
  }
  for (const RowList& list : lists) {
    if (list.ids.empty())
      refuse("{} has no ids, and the other files list their rows differently. Add a column `id` to it.", list.where);
  }
  RowOrder order = unite(lists, stored ? 1 : lists.size(), options.note);
  options.note(fmt::format("The rows of {} are joined by id", join(files, " and ")));
  return order;
}

TableArray join_arrays(const std::string& name, const std::vector<const TableArray*>& twins, const RowOrder& order) {
  std::vector<std::vector<std::optional<std::string>>> values;
  for (const TableArray* twin : twins) {
    require_one_form(name, *twin, *twins[0]);
    if (twins.size() > 1) values.push_back(spelled_rows(*twin));
  }
  TableArray joined = twins[0]->without_rows();
  for (size_t row = 0; row < order.rows; ++row) {
    // The first that has the row complete gives it, or else the first that has it at all.
    size_t giver = 0;
    size_t given = order.place(twins[0]->where(), row);
    for (size_t t = 1; t < twins.size(); ++t) {
      const size_t own = order.place(twins[t]->where(), row);
      if (own == kLackingRow || (given != kLackingRow && !values[t][own])) continue;
      if (given == kLackingRow || !values[giver][given]) {
        std::tie(giver, given) = std::pair(t, own);
      } else if (name != "ids" && values[t][own] != values[giver][given]) {
        refuse_difference(name, *twins[t], *twins[giver], order, row);
      }
    }
    joined.append(*twins[giver], given);
  }
  return joined;
}

void require_same(const std::string& name, const Array& stored, const TableArray& again, const RowOrder& order) {
  require_one_form(name, again, stored);
  const auto before = spelled_rows(stored);
  const auto now = spelled_rows(again);
  for (size_t row = 0; row < order.rows; ++row) {
    if (!now[row] || now[row] == before.at(row)) continue;
    if (before[row]) refuse_difference(name, again, stored, order, row);
    refuse("{} has `{}` where {} has missing values, and import changes no array. Import all files in one command.",
           again.where(), name, stored.where());
  }
}

std::vector<std::vector<PartOf>> parts_by_name(const std::vector<Source>& sources) {
  std::vector<std::vector<PartOf>> groups;
  std::map<std::string, size_t> places;
  for (const Source& source : sources) {
    for (const Table::Part& part : source.table.parts) {
      const auto [place, is_new] = places.emplace(part.name, groups.size());
      if (is_new) groups.emplace_back();
      groups[place->second].emplace_back(&source.table, &part);
    }
  }
  return groups;
}

void add_ids(std::vector<Source>& sources, const RowOrder& order) {
  std::vector<Column*> columns;
  for (Source& source : sources) {
    Table& table = source.table;
    const bool has_ids = std::ranges::count(table.parts, "ids", &Table::Part::name) > 0;
    if (!table.id_column || (!has_ids && order.ids.empty())) continue;
    if (!has_ids) table.parts.push_back(table.part("ids", {*table.id_column}));
    columns.push_back(&table.columns[table.description_of(*table.id_column)]);
  }
  if (std::ranges::count(columns, Column::Kind::kText, &Column::kind) == 0) return;
  for (Column* column : columns) column->kind = Column::Kind::kText;
}

}  // namespace manywing
