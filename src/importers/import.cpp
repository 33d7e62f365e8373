#include "importers/import.h"

#include <deque>
#include <set>

#include "core/text.h"
#include "importers/array_builder.h"
#include "importers/cells.h"
#include "storage/array_reader.h"

namespace manywing {
namespace {

using Words = std::vector<std::string>;

/// Hands each cell to the array that its column belongs to, if any.
class Router final : public CellSink {
 public:
  explicit Router(const Table& table) : table_(&table), slots_(table.kinds.size()) {}

  void add(const std::vector<size_t>& columns, ArrayBuilder& builder) {
    builders_.push_back(&builder);
    for (size_t place = 0; place < columns.size(); ++place) slots_[columns[place]] = {&builder, place};
  }

  void put_text(size_t column, std::string_view text) override {
    const auto [builder, place] = slots_[column];
    try {
      if (builder != nullptr) builder->put_text(place, text);
    } catch (const InputError& error) {
      refuse("in column {}{}, {}", column, table_->names.empty() ? "" : " (" + printable(table_->names[column]) + ")",
             error.what());
    }
  }
  void put_number(size_t column, double value) override {
    const auto [builder, place] = slots_.at(column);
    try {
      if (builder != nullptr) builder->put_number(place, value);
    } catch (const InputError& error) {
      refuse("{} row {}, column {}: {}", table_->where(), builder->present().size(), column, error.what());
    }
  }
  void end_row() override {
    for (ArrayBuilder* builder : builders_) builder->end_row();
  }

 private:
  const Table* table_;
  std::vector<std::pair<ArrayBuilder*, size_t>> slots_;
  std::vector<ArrayBuilder*> builders_;
};

struct RankedLabels final : CellSink {
  void put_text(size_t column, std::string_view text) override {
    if (column != wanted || is_missing(text)) return;
    for (const auto& [label, place] : parse_ranking(text)) labels.insert(folds ? lower(label) : label);
  }
  void put_number(size_t /*column*/, double /*value*/) override {}
  void end_row() override {}

  size_t wanted = 0;
  bool folds = false;
  std::set<std::string> labels;
};

bool same_values(const ArrayReader& a, const ArrayReader& b) {
  if (a.rows() != b.rows() || a.columns() != b.columns()) return false;
  const size_t block_rows = std::max<size_t>(1, (1 << 16) / a.columns());
  for (size_t first = 0; first < a.rows(); first += block_rows) {
    const size_t count = std::min(block_rows, a.rows() - first);
    if (a.read_texts(first, count) != b.read_texts(first, count)) return false;
  }
  return true;
}

class Importer {
 public:
  Importer(const ImportRequest& request, const Node& root, FileWatch& watch)
      : options_(request.options), root_(root), sources_(open_sources(request, root)) {
    for (const Source& source : sources_) watch.add(source.table.file);
  }

  std::string run() {
    for (const Source& source : sources_) write(source);
    if (summary_.empty()) refuse("{} has all these arrays already, and import replaces no data.", root_.file());
    for (const std::string& name : names_) complete_masks(name);
    return aligned(summary_);
  }

 private:
  static std::string path_of(const std::string& split, const std::string& name) {
    return split.empty() ? name : split + "/" + name;
  }

  Words stored_names(const std::string& array) const {
    return root_.has("names/" + array) ? root_.open("names/" + array).read_texts() : Words();
  }

  /// The names of an array's columns. A ranking's labels are gathered from all its sources, unless the file has them.
  Words column_names(const Table& table, const Table::Part& part) const {
    if (ArrayBuilder::kind_of(table, part.columns) != Table::Kind::kRanking) {
      Words names;
      for (size_t i = 0; i < part.columns.size() && part.columns.size() > 1 && !table.names.empty(); ++i)
        names.push_back(table.names[part.columns[i]]);
      return names;
    }
    if (Words stored = stored_names(part.name); !stored.empty()) return stored;
    RankedLabels collector;
    collector.folds = options_.letter_case == "fold";
    for (const Source& source : sources_) {
      const auto twin = std::ranges::find(source.table.parts, part.name, &Table::Part::name);
      if (twin == source.table.parts.end()) continue;
      collector.wanted = twin->columns[0];
      source.table.read(collector);
    }
    return {collector.labels.begin(), collector.labels.end()};
  }

  void write(const Source& source) {
    const Table& table = source.table;
    Router router(table);
    std::deque<ArrayBuilder> builders;
    std::vector<Words> names;
    Words paths;
    for (const Table::Part& part : table.parts) {
      if (part.name.empty() || part.name == "." || part.name.find('/') != std::string::npos)
        refuse("\"{}\" cannot name an array.", part.name);
      const std::string path = path_of(source.split, part.name);
      if (root_.has(path) && !part.may_repeat) {
        refuse("{}:/{} exists, and import replaces no data. Give another --split, or another name as in NAME={}.",
               root_.file(), path, table.file);
      }
      paths.push_back(root_.has(path) ? path + " again" : path);
      names.push_back(column_names(table, part));
      router.add(part.columns, builders.emplace_back(table, part.columns, root_, paths.back(), names.back(),
                                                     part.name == "ids" ? "keep" : options_.letter_case));
    }
    table.read(router);
    if (builders.at(0).present().empty()) refuse("{} has no rows.", table.where());
    for (ArrayBuilder& builder : builders) builder.finish();
    for (size_t i = 0; i < builders.size(); ++i) {
      const Table::Part& part = table.parts[i];
      if (std::ranges::count(builders[i].present(), 1) == 0) {
        if (part.columns.size() > 1)
          refuse("{0}: every row of `{1}` misses a value. Leave out any empty column, as in {1}={0}:0-3,5-.",
                 table.where(), part.name);
        options_.note(fmt::format("{}: `{}` is empty, and is left out", table.where(), part.name));
        root_.remove(paths[i]);
        continue;
      }
      const ArrayReader array(root_.open(paths[i]));
      require_fit(source, part.name, array, names[i]);
      if (paths[i] == path_of(source.split, part.name)) {
        record(source, part, array, builders[i].present());
      } else if (same_values(array, ArrayReader(root_.open(path_of(source.split, part.name))))) {
        root_.remove(paths[i]);
      } else {
        refuse(
            "{0} has other `{1}` than {2} has already, and import replaces no data. Are its rows in another order? If "
            "not, name its columns as in NAME={0}:0-9.",
            table.file, part.name, root_.file());
      }
    }
  }

  /// It must have the rows of its split, and the columns that it has in the other splits.
  void require_fit(const Source& source, const std::string& name, const ArrayReader& array, const Words& names) const {
    const std::string where = source.table.where();
    const Node group = source.split.empty() ? root_ : root_.open(source.split);
    for (const std::string& other : group.children()) {
      const Node node = group.open(other);
      if (node.is_group() ? !node.has("indptr") : node.shape().empty()) continue;
      const size_t rows = ArrayReader(node).rows();
      if (rows == array.rows()) continue;
      const std::string remedy = array.columns() == rows ? "Give --transpose " + name
                                 : std::max(rows, array.rows()) - std::min(rows, array.rows()) == 1
                                     ? "One of them may have a header: see --header"
                                     : "If they are different rows, give another --split";
      refuse("{} has {} rows, but {} has {}. {}.", where, array.rows(), node.path(), rows, remedy);
    }
    for (const std::string& split : splits_of(root_)) {
      if (!root_.has(path_of(split, name))) continue;
      const ArrayReader other(root_.open(path_of(split, name)));
      if (other.columns() == array.columns() && other.holds_text() == array.holds_text()) continue;
      const auto form = [](const ArrayReader& one) {
        return counted(one.columns(), "column") + (one.holds_text() ? " of text" : "");
      };
      refuse(
          "{} gives `{}` {}, but it has {} in /{}. Name the columns as in NAME=FILE:0-9, or see --text. Sparse files "
          "must come in one command.",
          where, name, form(array), form(other), split);
    }
    const Words stored = stored_names(name);
    if (stored.empty() && !names.empty()) root_.write_texts("names/" + name, names);
    if (stored.size() != names.size()) return;
    const auto [own, theirs] = std::ranges::mismatch(names, stored, {}, lower, lower);
    if (own != names.end())
      refuse("{} has the column {} where `{}` has {} in another split. Put the columns in the same order.", where,
             shown(*own), name, shown(*theirs));
  }

  void record(const Source& source, const Table::Part& part, const ArrayReader& array,
              const std::vector<std::uint8_t>& present) {
    const std::string path = path_of(source.split, part.name);
    const bool is_all = part.columns.size() == source.table.kinds.size();
    const bool has_gaps = part.columns.back() - part.columns[0] >= part.columns.size();
    const std::string columns =
        part.columns.size() == 1
            ? fmt::format(", column {}", part.columns[0])
            : fmt::format(", {}columns {}-{}", has_gaps ? "some of the " : "", part.columns[0], part.columns.back());
    summary_.push_back({"  /" + path, fmt::format("{} x {}", array.rows(), array.columns()),
                        array.holds_text()  ? "text"
                        : array.is_sparse() ? "sparse"
                                            : "",
                        "from " + source.table.where() + (is_all ? "" : columns)});
    names_.insert(part.name);
    if (source.split != "train" && root_.has("train") && !root_.has("train/" + part.name) &&
        std::ranges::count(sources_, "train", &Source::split) == 0) {
      options_.note(fmt::format("/train has no `{}`, so a model cannot use /{}. NAME={} gives it another name",
                                part.name, path, source.table.file));
    }
    const auto missing = std::ranges::count(present, 0);
    if (missing == 0 || part.name == "ids") return;
    if (root_.has(path + "_mask"))
      refuse("{} has missing values, but {}:/{}_mask exists. Give the array another name.", source.table.where(),
             root_.file(), path);
    root_.write<std::uint8_t>(path + "_mask", present, {present.size()}, Stored::kUint8);
    options_.note(fmt::format(
        "{}: values are missing in {} of `{}`, first in row {}. They are 0 now, and {}_mask marks those rows as absent",
        source.table.where(), counted(missing, "row"), part.name, std::ranges::find(present, 0) - present.begin(),
        part.name));
  }

  /// A model that is to heed a mask must meet it in the training rows.
  void complete_masks(const std::string& name) const {
    const Words splits = splits_of(root_);
    const auto has_mask = [&](const std::string& split) { return root_.has(path_of(split, name + "_mask")); };
    if (std::ranges::none_of(splits, has_mask) || has_mask("train") || !root_.has("train/" + name)) return;
    const size_t rows = ArrayReader(root_.open("train/" + name)).rows();
    root_.write<std::uint8_t>("train/" + name + "_mask", std::vector<std::uint8_t>(rows, 1), {rows}, Stored::kUint8);
  }

  const ReadOptions& options_;
  const Node& root_;
  std::vector<Source> sources_;
  std::set<std::string> names_;  ///< of the new arrays
  std::vector<Words> summary_;
};

}  // namespace

std::string import_files(const ImportRequest& request, const fs::path& out) {
  const WriteTurn turn(out);
  // Other programs take no turns, and nor does anyone on a file system without locks.
  FileWatch watch;
  watch.add(out);
  std::string summary;
  const auto fill = [&](const Node& root) {
    summary = Importer(request, root, watch).run();
    watch.require_unchanged();
  };
  fs::exists(out) ? extend_hdf5(out, kDataFormat, fill) : write_hdf5(out, kDataFormat, fill);
  return summary;
}

}  // namespace manywing
