#include "importers/pieces.h"

#include <deque>
#include <set>

#include "importers/array_builder.h"
#include "importers/cells.h"
#include "storage/array_reader.h"

namespace manywing {
namespace {

/// Hands each cell to the array that its column belongs to, if any.
class Router final : public CellSink {
 public:
  Router(const Table& table, bool is_for_model)
      : table_(&table), is_for_model_(is_for_model), slots_(table.kinds.size()) {}

  void add(const std::vector<size_t>& columns, ArrayBuilder& builder) {
    builders_.push_back(&builder);
    for (size_t place = 0; place < columns.size(); ++place) slots_[columns[place]] = {&builder, place};
  }

  void put_text(size_t column, std::string_view text) override {
    const auto [builder, place] = slots_[column];
    try {
      if (builder != nullptr) builder->put_text(place, text);
    } catch (const InputError& error) {
      const bool is_word = text.find_first_of("0123456789") == std::string_view::npos && !parse_number(text);
      refuse("in column {}{}, {}", column, table_->names.empty() ? "" : " (" + printable(table_->names[column]) + ")",
             is_for_model_ && is_word ? shown(text) + " is not a number, but the model was trained on numbers there."
                                      : error.what());
    }
  }
  void put_number(size_t column, double value) override {
    const auto [builder, place] = slots_.at(column);
    try {
      if (builder != nullptr) builder->put_number(place, value);
    } catch (const InputError& error) {
      refuse("{} row {}, column {}: {}", table_->where(), builder->complete().size(), column, error.what());
    }
  }
  void end_row() override {
    for (ArrayBuilder* builder : builders_) builder->end_row();
  }

 private:
  const Table* table_;
  bool is_for_model_;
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

std::string origin_of(const Table& table, const std::vector<size_t>& columns) {
  const auto [first, last] = std::ranges::minmax(columns);
  if (columns.size() == table.kinds.size()) return "from " + table.where();
  if (columns.size() == 1) return fmt::format("from {}, column {}", table.where(), first);
  return fmt::format("from {}, {}columns {}-{}", table.where(), last - first >= columns.size() ? "some of the " : "",
                     first, last);
}

class PieceWriter {
 public:
  PieceWriter(const std::vector<Source>& sources, const Node& root, const ReadOptions& options)
      : sources_(sources), root_(root), options_(options) {}

  void write(const Source& source) {
    const Table& table = source.table;
    std::vector<Table::Part> parts = table.parts;
    for (Table::Part& part : parts) follow_stored_names(table, part);
    const size_t asked_for = parts.size();
    if (needs_ids_aside(source)) parts.push_back({"ids", {table.id_column.value()}, true});

    Router router(table, !options_.wanted.empty());
    std::deque<ArrayBuilder> builders;
    std::vector<Words> names;
    Words paths;
    for (const Table::Part& part : parts) {
      paths.push_back(place_for(source, part, paths.size() == asked_for));
      names.push_back(column_names(table, part));
      router.add(part.columns, builders.emplace_back(table, part.columns, root_, paths.back(), names.back(),
                                                     part.name == "ids" ? "keep" : options_.letter_case));
    }
    table.read(router);
    if (builders.at(0).complete().empty()) refuse("{} has no rows.", table.where());
    for (ArrayBuilder& builder : builders) builder.finish();

    if (const auto smaller = without_empty_columns(source, builders)) {
      for (const std::string& path : paths) root_.remove(path);
      if (!smaller->table.parts.empty()) write(*smaller);
      return;
    }
    for (size_t i = 0; i < parts.size(); ++i) {
      const Table::Part& part = parts[i];
      if (!names[i].empty() && stored_names(part.name).empty()) root_.write_texts("names/" + part.name, names[i]);
      if (part.name != "ids") remark_on(table, part, builders[i]);
      const bool has_heading = names[i].empty() && part.columns.size() == 1 && !table.names.empty();
      pieces.push_back({source.split, part.name, paths[i], table.where(), origin_of(table, part.columns),
                        has_heading ? table.names[part.columns[0]] : "", builders[i].complete(), i == asked_for});
    }
  }

  std::vector<Piece> pieces;

 private:
  Words stored_names(const std::string& array) const {
    return root_.has("names/" + array) ? root_.open("names/" + array).read_texts() : Words();
  }

  static Words headings_of(const Table& table, const std::vector<size_t>& columns) {
    Words headings;
    for (size_t i = 0; i < columns.size() && !table.names.empty(); ++i) headings.push_back(table.names[columns[i]]);
    return headings;
  }

  /// Of an array that has one named column in the training rows.
  Words single_heading(const std::string& array) const {
    const std::string path = "train/" + array;
    const auto piece = std::ranges::find(pieces, path, &Piece::path);
    if (piece != pieces.end()) return piece->heading.empty() ? Words() : Words{piece->heading};
    return root_.has(path) ? root_.open(path).texts_attribute(kHeadingAttribute) : Words();
  }

  /// An array has the same columns in every split.
  void follow_stored_names(const Table& table, Table::Part& part) const {
    if (part.columns.size() < 2 || table.names.empty()) return;
    const bool has_names = stored_names(part.name).size() > 1;
    const Words stored = has_names ? stored_names(part.name) : single_heading(part.name);
    const ColumnMatch match = match_columns(stored, headings_of(table, part.columns));
    if (stored.empty() || (!has_names && !match.lacking.empty())) return;
    if (!match.lacking.empty() && options_.wanted.empty()) {
      refuse(
          "{} lacks {}, which `{}` has in another split. Rows without labels need no import: give them to `manywing "
          "predict --data`.",
          table.where(), shown(match.lacking), part.name);
    }
    match.require_all(table.where(), "`" + part.name + "`");
    std::vector<size_t> columns;
    for (const size_t place : match.places) columns.push_back(part.columns[place]);
    if (columns.size() < part.columns.size()) {
      options_.note(fmt::format("{}: leaving out {}, which `{}` has not elsewhere", table.where(),
                                shown(match_columns(headings_of(table, part.columns), stored).lacking), part.name));
    }
    part.columns = columns;
  }

  /// Columns that the user chose still belong to the ids of their file.
  bool needs_ids_aside(const Source& source) const {
    const std::optional<size_t> column = source.table.id_column;
    const auto takes_it = [&](const Table::Part& part) { return std::ranges::count(part.columns, column) > 0; };
    if (!column || std::ranges::any_of(source.table.parts, takes_it)) return false;
    bool has_company = !source.split.empty() && root_.has(source.split) && pieces.empty();
    for (const Source& other : sources_) {
      if (other.split != source.split) continue;
      const bool is_same_table = other.table.where() == source.table.where();
      if (is_same_table && std::ranges::count(other.table.parts, "ids", &Table::Part::name) > 0) return false;
      has_company = has_company || !is_same_table;
    }
    return has_company || root_.has(path_of(source.split, "ids"));
  }

  std::string place_for(const Source& source, const Table::Part& part, bool is_aside) {
    if (part.name.empty() || part.name == "." || part.name.find('/') != std::string::npos)
      refuse("\"{}\" cannot name an array.", part.name);
    std::string path = path_of(source.split, part.name);
    if (!root_.has(path) && !is_aside) return path;
    if (!part.may_repeat) {
      refuse("{}:/{} exists, and import replaces no data. Give another --split, or another name as in NAME={}.",
             root_.file(), path, source.table.file);
    }
    return fmt::format("{}/{}/{}", kWaitingGroup, waiting_++, part.name);
  }

  /// The names of an array's columns. A ranking's labels are gathered from all its sources, unless the file has them.
  Words column_names(const Table& table, const Table::Part& part) const {
    if (ArrayBuilder::kind_of(table, part.columns) != Table::Kind::kRanking)
      return part.columns.size() > 1 ? headings_of(table, part.columns) : Words();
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

  /// Nothing if it has none to lose. An array keeps its columns if it has them elsewhere, or if they have no names by
  /// which other rows could be matched to the rest. What a model may need is always kept.
  std::optional<Source> without_empty_columns(const Source& source, const std::deque<ArrayBuilder>& builders) const {
    Source smaller = source;
    Words lost;
    const bool follows_training = !source.split.empty() && source.split != "train";
    for (size_t i = 0; i < source.table.parts.size(); ++i) {
      Table::Part& part = smaller.table.parts[i];
      const std::vector<size_t> empty = builders[i].empty_places();
      const auto is_view = [&](const ArrayForm& form) { return form.is_view && form.name == part.name; };
      const bool is_fixed = !stored_names(part.name).empty() || source.table.names.empty();
      if (empty.empty() || std::ranges::any_of(options_.wanted, is_view)) continue;
      if (part.columns.size() > 1 ? is_fixed || follows_training : follows_training && may_be_input(part)) continue;
      for (size_t e = empty.size(); e-- > 0;) {
        lost.push_back(column_title(source.table, part.columns[empty[e]]));
        if (smaller.table.id_column == part.columns[empty[e]]) smaller.table.id_column.reset();
        part.columns.erase(part.columns.begin() + static_cast<long>(empty[e]));
      }
    }
    std::erase_if(smaller.table.parts, [](const Table::Part& part) { return part.columns.empty(); });
    if (lost.empty()) return std::nullopt;
    options_.note(fmt::format(fmt::runtime(lost.size() == 1 ? "{}: the column {} is empty, and is left out"
                                                            : "{}: the columns {} are empty, and are left out"),
                              source.table.where(), join(lost)));
    return smaller;
  }

  bool may_be_input(const Table::Part& part) const {
    return part.name != "ids" && !is_label_name(part.name) && (!root_.has("train") || root_.has("train/" + part.name));
  }

  static std::string column_title(const Table& table, size_t column) {
    return table.names.empty() || table.names[column].empty() ? std::to_string(column) : shown(table.names[column]);
  }

  void remark_on(const Table& table, const Table::Part& part, const ArrayBuilder& builder) const {
    if (const auto& too_fine = builder.too_fine()) {
      options_.note(fmt::format(
          "{}: warning: the column {} has values such as {}, but float32 keeps only about 7 digits, so close values "
          "become one. If their differences matter, subtract a common offset first",
          table.where(), column_title(table, part.columns[too_fine->first]), too_fine->second));
    }
    if (builder.kept_marks() > 0 && options_.wanted.empty()) {
      options_.note(
          fmt::format("{}: `{}` has the text NA in {}, and that is kept as a category. An empty cell is missing",
                      table.where(), part.name, counted(builder.kept_marks(), "cell")));
    }
  }

  const std::vector<Source>& sources_;
  const Node& root_;
  const ReadOptions& options_;
  size_t waiting_ = 0;
};

}  // namespace

std::vector<Piece> write_pieces(const std::vector<Source>& sources, const Node& root, const ReadOptions& options) {
  PieceWriter writer(sources, root, options);
  // The training rows settle an array's columns.
  for (const bool is_training : {true, false}) {
    for (const Source& source : sources) {
      if ((source.split == "train") == is_training) writer.write(source);
    }
  }
  return std::move(writer.pieces);
}

}  // namespace manywing
