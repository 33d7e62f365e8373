#include "tables/import.h"

#include <set>

#include "core/text.h"
#include "data/sources/derived_arrays.h"
#include "storage/array_reader.h"
#include "tables/array_output.h"
#include "tables/joining.h"
#include "tables/stored_splits.h"

namespace manywing {
namespace {

/// The parts of some sources, by the names of their arrays, in the order in which those first come.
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

/// Files that are joined by id all give their ids, and in one form.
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

void require_one_spelling(const Table& table, const Table::Part& part) {
  for (const size_t c : part.columns) {
    const Words& clash = table.column(c).case_clash;
    if (clash.empty() || part.name == "ids") continue;
    refuse(
        "{}: in column {}, {} and {} differ only in letter case. Give --case fold to make all text lower case, or "
        "--case keep.",
        table.where(), table.title(c), shown(clash[0]), shown(clash[1]));
  }
}

std::string origin_of(const Table& table, const std::vector<size_t>& columns) {
  const auto [first, last] = std::ranges::minmax(columns);
  if (columns.size() == table.width) return "from " + table.where();
  if (columns.size() == 1) return fmt::format("from {}, column {}", table.where(), first);
  return fmt::format("from {}, {}columns {}-{}", table.where(), last - first >= columns.size() ? "some of the " : "",
                     first, last);
}

/// Writes the arrays of one split. A table's rows stream through, unless they are joined to those of another.
class SplitImport {
 public:
  SplitImport(std::vector<Source> sources, const Node& root, const ReadOptions& options)
      : sources_(std::move(sources)), root_(root), options_(options), split_(sources_[0].split) {
    for (Source& source : sources_) fit_to_other_splits(source, sources_.size() == 1, root, options.note);
    std::erase_if(sources_, [](const Source& source) { return source.table.parts.empty(); });
    if (sources_.empty()) return;
    const std::optional<RowList> stored = stored_rows(root, split_, sources_[0].table);
    order_ = order_rows(sources_, stored, options);
    add_ids(sources_, order_);
    keeps_ids_ = stored && !stored->ids.empty();
  }

  /// Adds a line for each new array.
  void write(std::vector<Words>& summary) {
    std::vector<std::vector<PartOf>> groups = parts_by_name(sources_);
    std::erase_if(groups, [&](const auto& givers) { return keeps_ids_ && givers[0].second->name == "ids"; });
    for (const std::vector<PartOf>& givers : groups) plan(givers);
    for (const Source& source : sources_) read(source.table);
    for (const std::vector<PartOf>& givers : groups) {
      const auto& [table, part] = givers[0];
      const std::string path = path_of(split_, part->name);
      if (!streams_.contains(part) && !write_joined(givers)) continue;
      ArrayOutput& output = outputs_.at(part->name);
      output.finish();
      write_names(*table, *part, root_, path);
      const ArrayReader array(root_.open(path));
      require_form_of_other_splits(array, table->where(), root_, part->name);
      if (const auto [count, first] = output.incomplete_rows(); count > 0 && part->name != "ids")
        options_.note(fmt::format("{}: values are missing in {} of `{}`, first in row {}", table->where(),
                                  counted(count, "row"), part->name, first));
      summary.push_back({"  /" + path, fmt::format("{} x {}", array.rows(), array.columns()),
                         array.holds_text()  ? "text"
                         : array.is_sparse() ? "sparse"
                                             : "",
                         origin_of(*table, part->columns)});
    }
  }

 private:
  void plan(const std::vector<PartOf>& givers) {
    const auto& [table, part] = givers[0];
    const std::string path = path_of(split_, part->name);
    const bool is_stored = root_.has(path);
    // Several files may each have a copy of the labels, or of any other single column that they name alike.
    const auto may_repeat = [](const PartOf& giver) {
      return !giver.second->is_named_after_source || giver.second->name == "ids";
    };
    if (!std::ranges::all_of(std::span(givers).subspan(is_stored ? 0 : 1), may_repeat)) {
      refuse("{}:/{} exists, and import replaces no data. Give another --split, or another name as in NAME={}.",
             root_.file(), path, givers.back().first->file);
    }
    for (const auto& [own_table, own_part] : givers) {
      if (options_.letter_case.empty()) require_one_spelling(*own_table, *own_part);
      planned_.insert(own_part);
    }
    if (is_stored) return;
    const bool is_joined = order_.places.contains(table->where());
    outputs_.try_emplace(part->name, root_, path, order_.rows, givers, is_joined && part->name != "ids");
    if (givers.size() == 1 && !is_joined) streams_.insert(part);
  }

  void read(const Table& table) {
    constexpr size_t kBytesHeld = 1 << 20;
    std::vector<Table::Part> parts;
    std::vector<const Table::Part*> originals;
    std::vector<size_t> streaming;
    for (const Table::Part& part : table.parts) {
      if (!planned_.contains(&part)) continue;
      if (streams_.contains(&part)) streaming.push_back(parts.size());
      parts.push_back(part);
      originals.push_back(&part);
    }
    const auto pass_on = [&](std::vector<TableArray>& arrays, size_t least_bytes) {
      for (const size_t i : streaming) {
        if (arrays[i].bytes() < least_bytes) continue;
        outputs_.at(parts[i].name).append(arrays[i]);
        arrays[i].clear();
      }
    };
    const size_t share = std::clamp<size_t>(64 * kBytesHeld / (parts.size() + 1), 1 << 14, kBytesHeld);
    std::vector<TableArray> arrays = read_parts(table, parts, options_.letter_case == "fold",
                                                [&](std::vector<TableArray>& so_far) { pass_on(so_far, share); });
    pass_on(arrays, 0);
    for (size_t i = 0; i < parts.size(); ++i) {
      if (!streams_.contains(originals[i])) held_.emplace(originals[i], std::move(arrays[i]));
    }
  }

  /// False if the split had the array before.
  bool write_joined(const std::vector<PartOf>& givers) {
    const std::string& name = givers[0].second->name;
    std::vector<const TableArray*> twins;
    for (const auto& [table, part] : givers) twins.push_back(&held_.at(part));
    const TableArray joined = join_arrays(name, twins, order_);
    const auto output = outputs_.find(name);
    if (output == outputs_.end()) {
      require_same(name, ArrayReader(root_.open(path_of(split_, name))), joined, order_);
      return false;
    }
    output->second.append(joined);
    return true;
  }

  std::vector<Source> sources_;
  const Node& root_;
  const ReadOptions& options_;
  std::string split_;
  RowOrder order_;
  bool keeps_ids_ = false;
  std::set<const Table::Part*> planned_;
  std::set<const Table::Part*> streams_;
  std::map<const Table::Part*, TableArray> held_;
  std::map<std::string, ArrayOutput> outputs_;  ///< by name
};

std::string import_into(const Node& root, ImportRequest request, FileWatch& watch) {
  if (root.has("obs") && root.has("var") && root.text_attribute("encoding-type")) {
    refuse(
        "{} is AnnData or MuData, which its library could no longer read with an added group. Add the columns to its "
        "obs in Python.",
        root.file());
  }
  const Words filled = filled_splits(root);
  const Words splits = splits_of_sources(request, filled == Words{""} ? "" : "train");
  request.options.known = known_arrays(root, std::ranges::count(splits, "train") + std::ranges::count(splits, "") == 0);
  for (const std::string& source : request.sources) watch.add(file_of_source(source));
  std::vector<Source> sources = open_sources(request, splits, filled);
  const std::string first_file = sources[0].table.where();

  std::vector<Words> summary;
  while (!sources.empty()) {
    const std::string split = sources[0].split;
    const auto own =
        std::ranges::stable_partition(sources, [&](const Source& source) { return source.split != split; });
    SplitImport import({std::make_move_iterator(own.begin()), std::make_move_iterator(own.end())}, root,
                       request.options);
    sources.erase(own.begin(), own.end());
    import.write(summary);
  }
  if (summary.empty() && filled.empty()) refuse("{} has no values.", first_file);
  if (summary.empty()) refuse("{} has all these arrays already, and import replaces no data.", root.file());
  warn_of_shared_ids(root, request.options.note);
  return aligned(summary);
}

}  // namespace

std::string import_files(const ImportRequest& request, const fs::path& out, Format format) {
  const WriteTurn turn(out);
  // Other programs take no turns, and nor does anyone on a file system without locks.
  FileWatch watch;
  watch.add(out);
  std::string summary;
  const auto fill = [&](const Node& root) {
    summary = import_into(root, request, watch);
    watch.require_unchanged();
  };
  fs::exists(out) ? extend_hdf5(out, format, fill) : write_hdf5(out, format, fill);
  return summary;
}

std::shared_ptr<const ArraySource> read_files(const ImportRequest& request) {
  FileWatch watch;
  for (const std::string& source : request.sources) watch.add(file_of_source(source));
  std::vector<Source> sources = open_sources(request, Words(request.sources.size()), {});
  const RowOrder order = order_rows(sources, std::nullopt, request.options);
  add_ids(sources, order);
  for (Source& source : sources) {
    // The user has said what such a column is, whatever its heading.
    for (Table::Part& part : source.table.parts) {
      if (part.is_named_by_user && part.headings.size() == 1) part.headings.clear();
    }
  }
  std::map<const Table::Part*, TableArray> held;
  for (const Source& source : sources) {
    const Table& table = source.table;
    std::vector<TableArray> arrays = read_parts(table, table.parts, request.options.letter_case == "fold");
    for (size_t i = 0; i < arrays.size(); ++i) held.emplace(&table.parts[i], std::move(arrays[i]));
  }
  watch.require_unchanged();

  auto memory = std::make_shared<MemorySource>(false, join(request.sources, " + "));
  const auto add = [&](std::string name, const std::vector<PartOf>& givers) {
    const auto& [table, part] = givers[0];
    std::vector<const TableArray*> twins;
    for (const PartOf& giver : givers) twins.push_back(&held.at(giver.second));
    const bool is_ready = twins.size() == 1 && !order.places.contains(table->where());
    const SharedArray array =
        std::make_shared<TableArray>(is_ready ? std::move(held.at(part)) : join_arrays(name, twins, order));
    while (memory->has("/" + name) || name == "names") name += "_";
    memory->add_array(name, array);
    if (!part->is_named_by_user) memory->name_loosely("/" + name);
  };
  for (const std::vector<PartOf>& givers : parts_by_name(sources)) {
    const std::string& name = givers[0].second->name;
    try {
      add(name, givers);
    } catch (const InputError&) {  // Columns of one name that differ matter only if the model needs one of them.
      for (const PartOf& giver : givers) add(plain_name(giver.first->where() + "_" + name), {giver});
    }
  }
  return memory;
}

}  // namespace manywing
