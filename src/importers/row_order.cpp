#include "importers/row_order.h"

#include <unordered_map>

#include "core/names.h"
#include "importers/cells.h"
#include "storage/array_reader.h"

namespace manywing {
namespace {

struct IdList {
  IdList(const Piece& source, std::string name, const ArrayReader& array, size_t column)
      : piece(&source), heading(std::move(name)) {
    for (size_t first = 0; first < array.rows(); first += kBlockRows) {
      const Words cells = array.read_texts(first, std::min(kBlockRows, array.rows() - first));
      for (size_t cell = column; cell < cells.size(); cell += array.columns()) ids.push_back(cells[cell]);
    }
    for (std::string& id : ids) {
      if (id == "nan" && !array.holds_text()) id.clear();
      // pandas writes whole numbers so, once their column has had a gap.
      if (id.ends_with(".0") && parse_number(id)) id.resize(id.size() - 2);
    }
  }

  bool is_earlier() const { return piece->origin.empty(); }
  bool is_bare_index() const { return is_unnamed(heading) && counts_up(ids); }

  static constexpr size_t kBlockRows = 1024;

  const Piece* piece;
  std::string heading;
  Words ids;
};

/// The column of an earlier array that has the name of a new table's ids.
std::optional<IdList> find_stored_column(const std::vector<Piece>& pieces, const std::string& heading,
                                         const Node& root) {
  for (const Piece& piece : pieces) {
    if (!piece.origin.empty() || heading.empty()) continue;
    const ArrayReader array(root.open(piece.path));
    const bool has_names = array.columns() > 1 && root.has("names/" + piece.name);
    const Words headings = has_names ? root.open("names/" + piece.name).read_texts()
                                     : Words{piece.heading.empty() ? piece.name : piece.heading};
    const ColumnMatch match = match_columns({heading}, headings);
    if (match.lacking.empty() && headings.size() == array.columns())
      return IdList(piece, heading, array, match.places[0]);
  }
  return std::nullopt;
}

std::vector<IdList> read_ids(const std::vector<Piece>& pieces, const Node& root) {
  std::vector<IdList> lists;
  for (const Piece& piece : pieces) {
    if (piece.name == "ids" &&
        std::ranges::count(lists, piece.table, [](auto& list) { return list.piece->table; }) == 0)
      lists.emplace_back(piece, piece.heading, ArrayReader(root.open(piece.path)), 0);
  }
  if (lists.empty() || lists.back().is_earlier()) return lists;
  if (auto stored = find_stored_column(pieces, lists.back().heading, root)) {
    std::erase_if(lists, std::mem_fn(&IdList::is_earlier));
    lists.insert(lists.begin(), std::move(*stored));
  }
  return lists;
}

enum class Kinship : std::uint8_t { kSame, kUnrelated, kDoubtful };

Kinship kinship_of(const IdList& one, const IdList& other) {
  const std::set<std::string_view> known(one.ids.begin(), one.ids.end());
  const auto shared =
      static_cast<size_t>(std::ranges::count_if(other.ids, [&](const std::string& id) { return known.contains(id); }));
  const bool name_other_things = are_ids_of_other_things(one.heading, other.heading);
  if (shared == 0) return name_other_things ? Kinship::kUnrelated : Kinship::kDoubtful;
  // Only numbers agree by chance.
  if (!parse_number(one.ids[0]) || one.ids == other.ids) return Kinship::kSame;
  const bool is_shifted = counts_up(one.ids) && counts_up(other.ids) && one.ids.size() == other.ids.size() &&
                          std::set{one.ids[0], other.ids[0]} == std::set<std::string>{"0", "1"};
  if (is_shifted) return Kinship::kDoubtful;
  if (words_in(one.heading) == words_in(other.heading)) return Kinship::kSame;
  const bool one_has_all = shared >= std::min(one.ids.size(), other.ids.size());
  if (name_other_things) return one_has_all ? Kinship::kDoubtful : Kinship::kUnrelated;
  return one_has_all && !one.is_bare_index() && !other.is_bare_index() ? Kinship::kSame : Kinship::kDoubtful;
}

/// Refuses ids that may or may not be of the same things, unless the user has left them out.
bool are_same_ids(const IdList& first, const IdList& list, const Warn& note) {
  const Kinship kinship = kinship_of(first, list);
  if (kinship == Kinship::kSame) return true;
  const std::string problem =
      fmt::format("The ids of {} (such as {}) are not those of {} (such as {})", list.piece->table, shown(list.ids[0]),
                  first.piece->table, shown(first.ids[0]));
  if (kinship == Kinship::kDoubtful && !list.piece->is_aside && !first.piece->is_aside) {
    refuse(
        "{}. Write them alike and under one name, or see --id-column. If they are different rows, give another "
        "--split. "
        "If the files list the same rows in the same order, name the columns as in NAME=FILE:1-9.",
        problem);
  }
  note(problem + ", so the rows are matched by position");
  return false;
}

std::vector<size_t> places_of(const IdList& list, const std::unordered_map<std::string_view, size_t>& row_of,
                              const Warn& note) {
  const std::string& table = list.piece->table;
  std::vector<size_t> places(row_of.size(), RowOrder::kLacking);
  Words surplus;
  for (size_t r = 0; r < list.ids.size(); ++r) {
    const std::string& id = list.ids[r];
    if (id.empty()) refuse("{} row {} has no id, so it cannot be joined.", table, r);
    if (!row_of.contains(id)) {
      surplus.push_back(id);
    } else if (std::exchange(places[row_of.at(id)], r) != RowOrder::kLacking) {
      refuse("{} has the id {} more than once, so its rows cannot be joined by id.", table, shown(id));
    }
  }
  if (!surplus.empty()) {
    note(
        fmt::format("warning: leaving out {} of {} that the split has not, such as {}. To keep them, import all files "
                    "in one command",
                    counted(surplus.size(), "row"), table, shown(surplus[0])));
  }
  return places;
}

/// The rows keep the order in which their ids first come.
RowOrder unite(const std::vector<IdList>& lists, const Warn& note) {
  RowOrder order;
  order.is_stored_column = lists[0].piece->name != "ids";
  std::unordered_map<std::string_view, size_t> row_of;
  for (const IdList& list : lists) {
    for (const std::string& id : list.ids) {
      if (row_of.emplace(id, order.ids.size()).second) order.ids.push_back(id);
    }
    if (list.is_earlier()) break;
  }
  for (const IdList& list : lists) {
    const std::vector<size_t>& places = order.places[list.piece->table] = places_of(list, row_of, note);
    const auto lacking = std::ranges::find(places, RowOrder::kLacking);
    if (lacking == places.end()) continue;
    note(fmt::format("{} lacks {} of the {} ids, such as {}. Those rows have its arrays missing", list.piece->table,
                     std::ranges::count(places, RowOrder::kLacking), places.size(),
                     shown(order.ids[lacking - places.begin()])));
  }
  return order;
}

}  // namespace

std::optional<RowOrder> order_by_ids(const std::vector<Piece>& pieces, const Node& root, const Warn& note) {
  Words tables;
  for (const Piece& piece : pieces) {
    if (std::ranges::count(tables, piece.table) == 0) tables.push_back(piece.table);
  }
  if (tables.size() < 2) return std::nullopt;
  const std::vector<IdList> lists = read_ids(pieces, root);
  if (lists.size() < 2) {
    note(fmt::format("The rows of {} are matched by position (see --id-column)", join(tables, " and ")));
    return std::nullopt;
  }
  const auto differing = std::ranges::find_if(lists, [&](const IdList& list) { return list.ids != lists[0].ids; });
  if (differing == lists.end()) return std::nullopt;
  if (!std::ranges::all_of(lists, [&](const IdList& list) { return are_same_ids(lists[0], list, note); }))
    return std::nullopt;
  for (const std::string& table : tables) {
    if (std::ranges::any_of(lists, [&](const IdList& list) { return list.piece->table == table; })) continue;
    refuse("{} has no ids, and {} and {} list their rows differently. Add a column `id` to it.", table,
           lists[0].piece->table, differing->piece->table);
  }
  RowOrder order = unite(lists, note);
  note(fmt::format("The rows of {} are joined by id", join(tables, " and ")));
  return order;
}

}  // namespace manywing
