// Finds a model's arrays among the columns of new tables.
#include <set>

#include "core/names.h"
#include "core/text.h"
#include "importers/sources.h"

namespace manywing {
namespace {

/// Some columns of one source.
struct Offer {
  size_t source;
  Table::Part part;
  ArrayForm form;
};

class Shaper {
 public:
  Shaper(const std::vector<Source>& sources, const ReadOptions& options)
      : sources_(sources), options_(options), wanted_(options.wanted), found_(wanted_.size()) {
    for (size_t s = 0; s < sources.size(); ++s) {
      const Table& table = sources[s].table;
      for (const Table::Part& part : table.parts) {
        if (part.name != "ids") parts_.push_back(offer(s, part));
      }
      const std::vector<size_t> all =
          sources[s].has_chosen_columns ? table.parts[0].columns : select_columns(table, "0-");
      wholes_.push_back(offer(s, {table.parts[0].name, all}));
    }
  }

  std::vector<Source> run() {
    take_rankings();
    take_by_headings();
    for (size_t w = 0; w < wanted_.size(); ++w) take_namesake(w);
    for (size_t w = 0; w < wanted_.size(); ++w) take_by_width(w);
    for (size_t w = 0; w < wanted_.size(); ++w) {
      if (!found_[w] && wanted_[w].is_view) refuse_lacking(wanted_[w]);
    }
    std::vector<Source> shaped;
    for (size_t s = 0; s < sources_.size(); ++s) add_shaped(s, shaped);
    return shaped;
  }

 private:
  const Table& table_of(const Offer& one) const { return sources_[one.source].table; }

  Offer offer(size_t source, const Table::Part& part) const {
    const Table& table = sources_[source].table;
    ArrayForm form{part.name, {}, part.columns.size(), table.kinds[part.columns[0]] == Table::Kind::kText};
    for (size_t i = 0; i < part.columns.size() && !table.names.empty(); ++i)
      form.headings.push_back(table.names[part.columns[i]]);
    return {source, part, form};
  }

  /// Of an offer with headings, only the columns that are wanted.
  void take(size_t w, Offer one) {
    if (!one.form.headings.empty() && !wanted_[w].headings.empty() && one.part.columns.size() > 1) {
      const ColumnMatch match = match_columns(wanted_[w].headings, one.form.headings);
      match.require_all(table_of(one).where(), "`" + wanted_[w].name + "`");
      const std::vector<size_t> all = std::exchange(one.part.columns, {});
      for (const size_t place : match.places) one.part.columns.push_back(all[place]);
    } else if (one.part.columns.size() > 1 && wanted_[w].has_telling_headings() != one.form.has_telling_headings()) {
      options_.note(fmt::format("{}: the columns of `{}` are matched by position, because only one side names them",
                                table_of(one).where(), wanted_[w].name));
    }
    one.part.name = wanted_[w].name;
    found_[w] = std::move(one);
  }

  bool is_ranking(const Offer& one) const { return table_of(one).kinds[one.part.columns[0]] == Table::Kind::kRanking; }

  /// A ranking's headings are its labels, which no header has.
  void take_rankings() {
    for (size_t w = 0; w < wanted_.size(); ++w) {
      for (const Offer& one : parts_) {
        if (is_ranking(one) && one.part.name == wanted_[w].name && !wanted_[w].holds_text) take(w, one);
      }
    }
  }

  void take_by_headings() {
    std::vector<ArrayForm> open = wanted_;
    for (size_t w = 0; w < open.size(); ++w) {
      if (found_[w]) open[w].headings.clear();
    }
    std::vector<ArrayForm> offered;
    for (const Offer& one : wholes_) offered.push_back(one.form);
    const auto chosen = match_by_headings(open, offered);
    for (size_t w = 0; w < open.size(); ++w) {
      if (chosen[w]) take(w, wholes_[chosen[w].value()]);
    }
  }

  static bool is_as_wide(const ArrayForm& wanted, const Offer& one, bool is_sparse) {
    // A LIBSVM file may have columns that training never saw.
    const bool may_be_wider = is_sparse && !one.form.headings.empty() && !wanted.headings.empty();
    return wanted.columns == 0 || one.form.columns == wanted.columns ||
           (may_be_wider && one.form.columns > wanted.columns);
  }

  /// The array that `import` would give this name, or a single column of this name.
  void take_namesake(size_t w) {
    const ArrayForm& wanted = wanted_[w];
    for (const Offer& one : parts_) {
      if (!found_[w] && one.part.name == wanted.name && is_as_wide(wanted, one, table_of(one).is_sparse) &&
          (wanted.columns > 1 || !wanted.has_telling_headings() || !one.form.has_telling_headings() ||
           sources_[one.source].has_chosen_columns))
        take(w, one);
    }
    for (size_t s = 0; s < sources_.size() && wanted.columns <= 1; ++s) {
      const Table& table = sources_[s].table;
      for (const size_t c : wholes_[s].part.columns) {
        const std::string name = table.names.empty() ? fmt::format("column{}", c) : lower(table.names[c]);
        if (!found_[w] && is_utf8(name) && plain_name(name) == lower(wanted.name)) take(w, offer(s, {"", {c}}));
      }
    }
  }

  bool is_taken(size_t source, size_t column) const {
    return std::ranges::any_of(found_, [&](const std::optional<Offer>& one) {
      return one && one->source == source && std::ranges::count(one->part.columns, column) > 0;
    });
  }

  /// Without names to go by, the only array that is left of the right width.
  void take_by_width(size_t w) {
    const ArrayForm& wanted = wanted_[w];
    if (found_[w] || wanted.columns == 0) return;
    std::vector<const Offer*> fitting;
    for (const Offer& one : parts_) {
      const bool names_decide =
          one.form.has_telling_headings() && (wanted.has_telling_headings() || wanted.columns == 1);
      const bool is_another = std::ranges::count(wanted.lookalikes, one.part.name) > 0;
      if (!names_decide && !is_another && !is_taken(one.source, one.part.columns[0]) &&
          one.form.holds_text == wanted.holds_text && is_as_wide(wanted, one, table_of(one).is_sparse))
        fitting.push_back(&one);
    }
    size_t rivals = 0;
    for (size_t other = 0; other < wanted_.size(); ++other) {
      const ArrayForm& rival = wanted_[other];
      rivals +=
          !found_[other] && rival.is_view && rival.columns == wanted.columns && rival.holds_text == wanted.holds_text
              ? 1
              : 0;
    }
    if (fitting.size() == 1 && rivals <= 1) return take(w, *fitting[0]);
    if (fitting.empty() || !wanted.is_view) return;
    refuse("Several arrays have {0}, and no names tell which is `{1}`. Name each file, as in {1}=FILE.",
           counted(wanted.columns, "column"), wanted.name);
  }

  [[noreturn]] void refuse_lacking(const ArrayForm& wanted) const {
    const Offer* nearest = nullptr;
    Words lacking = wanted.headings;
    for (const Offer& one : wholes_) {
      const Words own = match_columns(wanted.headings, one.form.headings).lacking;
      if (own.empty() || own.size() >= lacking.size()) continue;
      lacking = own;
      nearest = &one;
    }
    if (nearest != nullptr && wanted.has_telling_headings())
      ColumnMatch{{}, lacking, {}}.require_all(table_of(*nearest).where(), "the model's `" + wanted.name + "`");
    refuse(
        "No file has the model's `{0}`, which is {1}. Name it as in {0}=FILE:COLUMNS, or list the views that you have "
        "with --views or --query-views.",
        wanted.name,
        counted(wanted.columns, "column") + (wanted.has_telling_headings() ? ": " + shown(wanted.headings) : ""));
  }

  /// A table is read once more for each array that shares a column with another.
  void add_shaped(size_t s, std::vector<Source>& shaped) const {
    const size_t first = shaped.size();
    std::set<size_t> used;
    for (size_t w = 0; w < wanted_.size(); ++w) {
      if (!found_[w] || found_[w].value().source != s) continue;
      const Offer& one = found_[w].value();
      const bool overlaps = std::ranges::any_of(one.part.columns, [&](size_t c) { return used.contains(c); });
      if (overlaps || shaped.size() == first) {
        shaped.push_back(sources_[s]);
        shaped.back().table.parts.clear();
        shaped.back().table.id_column.reset();
      }
      used.insert(one.part.columns.begin(), one.part.columns.end());
      Table& table = shaped.back().table;
      table.parts.push_back(one.part);
      const bool stays = wanted_[w].columns == 0 || (is_ranking(one) && one.part.columns.size() < wanted_[w].columns);
      for (const size_t c : stays ? std::vector<size_t>() : one.part.columns)
        table.kinds[c] = wanted_[w].holds_text ? Table::Kind::kText : Table::Kind::kNumber;
    }
    const Table& given = sources_[s].table;
    const auto named = std::ranges::find(given.parts, "ids", &Table::Part::name);
    const std::optional<size_t> ids = named != given.parts.end() ? named->columns[0] : given.id_column;
    if (shaped.size() == first && !(sources_[s].has_chosen_columns && named != given.parts.end())) {
      options_.note(fmt::format("{} has nothing that is needed here", given.where()));
    } else if (shaped.size() == first) {
      shaped.push_back(sources_[s]);
    } else if (ids && !is_given_elsewhere(given)) {
      if (used.contains(*ids)) shaped.emplace_back(sources_[s]).table.parts.clear();
      shaped.back().table.parts.push_back({"ids", {*ids}, true});
    }
  }

  /// Whether the user has named this table's ids in a source of their own.
  bool is_given_elsewhere(const Table& table) const {
    return std::ranges::any_of(sources_, [&](const Source& other) {
      return other.has_chosen_columns && other.table.where() == table.where() && other.table.parts[0].name == "ids";
    });
  }

  const std::vector<Source>& sources_;
  const ReadOptions& options_;
  const std::vector<ArrayForm>& wanted_;
  std::vector<Offer> parts_;   ///< the arrays that `import` would make
  std::vector<Offer> wholes_;  ///< all that each source has
  std::vector<std::optional<Offer>> found_;
};

}  // namespace

std::vector<Source> shape_sources(const std::vector<Source>& sources, const ReadOptions& options) {
  return Shaper(sources, options).run();
}

}  // namespace manywing
