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
    Words other_splits = filled_splits(root_);
    std::erase(other_splits, split_);
    for (const std::vector<PartOf>& givers : groups) plan(givers);
    for (const Source& source : sources_) read(source.table);
    for (const std::vector<PartOf>& givers : groups) {
      const auto& [table, part] = givers[0];
      const std::string path = path_of(split_, part->name);
      if (!streams_.contains(part) && !write_joined(givers)) continue;
      ArrayOutput& output = outputs_.at(part->name);
      output.finish();
      const TableArray form(*table, *part, false);
      if (part->headings.size() == 1) output.node().set_attribute(kHeadingAttribute, part->headings[0]);
      write_names(*table, *part, root_);
      for (const std::string& split : other_splits) require_form_of_split(form, root_, split, part->name);
      if (const auto [count, first] = output.incomplete_rows(); count > 0 && part->name != "ids")
        options_.note(fmt::format("{}: values are missing in {} of `{}`, first in row {}", table->where(),
                                  counted(count, "row"), part->name, first));
      summary.push_back({"  /" + path, fmt::format("{} x {}", order_.rows, form.columns()),
                         form.holds_text()  ? "text"
                         : form.is_sparse() ? "sparse"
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
    const auto own = std::stable_partition(sources.begin(), sources.end(),
                                           [&](const Source& source) { return source.split != split; });
    SplitImport import({std::make_move_iterator(own), std::make_move_iterator(sources.end())}, root, request.options);
    sources.erase(own, sources.end());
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

}  // namespace manywing
