#include "tables/sources.h"

#include <map>
#include <regex>

#include "core/limits.h"
#include "core/text.h"
#include "tables/arrangement.h"
#include "tables/entries.h"
#include "tables/formats.h"
#include "tables/orientation.h"
#include "tables/survey.h"
#include "tables/table_array.h"

namespace manywing {
namespace {

namespace fs = std::filesystem;

struct Spec {
  std::string name;
  std::string file;
  std::string part;  ///< what follows the file
  std::string format = {};
  std::string split = {};
};

Spec parse_spec(const std::string& text) {
  // A file's own name may hold either mark.
  for (const size_t equals : {std::string::npos, text.find('=')}) {
    const std::string rest = text.substr(equals + 1);
    for (size_t end = rest.size(); end != std::string::npos && end > 0; end = rest.rfind(':', end - 1)) {
      std::error_code unusable;
      if (!fs::is_regular_file(rest.substr(0, end), unusable) && !is_tenx_folder(rest.substr(0, end))) continue;
      return {equals == std::string::npos ? "" : text.substr(0, equals), rest.substr(0, end),
              rest.substr(std::min(end + 1, rest.size()))};
    }
  }
  refuse("{} names no ordinary file. A source is FILE, NAME=FILE, or NAME=FILE:COLUMNS.", text);
}

/// The split that a word in a file's name stands for, if any; and the name without that word.
std::pair<std::string, std::string> split_and_stem(const std::string& file) {
  if (lower(fs::path(file).extension().string()) == ".gz") return split_and_stem(fs::path(file).stem());
  // LIBSVM's sets have names such as a9a.train.
  const std::string extension = lower(fs::path(file).extension().string());
  const std::string stem =
      extension == ".train" || extension == ".test" ? fs::path(file).filename() : fs::path(file).stem();
  std::smatch word;
  if (!std::regex_search(
          stem, word,
          std::regex("(^|[-_. ])(train(?:ing)?|test(?:ing)?|val(?:id|idation)?)($|[-_. ])", std::regex::icase)))
    return {"", stem};
  const std::string rest =
      word.prefix().str() + (word.prefix().length() > 0 ? word[3].str() : "") + word.suffix().str();
  const std::string start = lower(word[2].str().substr(0, 2));
  return {start == "tr" ? "train" : start == "te" ? "test" : "validation", rest.empty() ? "x" : rest};
}

std::string default_name(const std::string& file, const std::string& variable) {
  return plain_name(variable.empty() ? split_and_stem(file).second : variable);
}

class Opener {
 public:
  Opener(const ImportRequest& request, const Words& splits, Words filled_splits)
      : request_(request), options_(request.options), filled_splits_(std::move(filled_splits)) {
    for (size_t i = 0; i < splits.size(); ++i) {
      Spec& spec = specs_.emplace_back(parse_spec(request.sources[i]));
      spec.format = request.format.empty() ? format_of({spec.file, options_.encoding}) : request.format;
      spec.split = splits[i];
    }
    std::stable_partition(specs_.begin(), specs_.end(), [](const Spec& spec) { return spec.split == "train"; });
  }

  std::vector<Source> run() {
    std::set<std::string> unused(request_.transposed.begin(), request_.transposed.end());
    for (const Spec& spec : specs_) {
      if (spec.split != "train") learn_from_training();
      for (Table& table : spec.format == "mat" ? open_variables(spec) : std::vector{open_table(spec)}) {
        const std::string name = !spec.name.empty() ? spec.name : default_name(table.file, table.variable);
        if (is_transposed_by_user(name)) table = transposed(table);
        unused.erase(name);
        add_source(spec, std::move(table), name);
      }
    }
    if (!unused.empty())
      refuse("--transpose {0}: no source makes an array of that name. Write the source as {0}=FILE.", *unused.begin());
    for (const std::string& heading : options_.id_headings) {
      const auto has_it = [&](const Source& source) { return place_of_name(source.table.names, heading).has_value(); };
      if (std::ranges::none_of(sources_, has_it))
        refuse("--id-column: no file has a column {}. {}", shown(heading), suggest(heading, sources_[0].table.names));
    }
    gather_ranked_labels();
    return std::move(sources_);
  }

 private:
  bool is_transposed_by_user(const std::string& name) const {
    return std::ranges::count(request_.transposed, name) > 0;
  }

  void add_source(const Spec& spec, Table table, const std::string& name) {
    const size_t colon = std::min(spec.part.find(':'), spec.part.size());
    const std::string columns =
        table.variable.empty() ? spec.part : spec.part.substr(std::min(colon + 1, spec.part.size()));
    if (!columns.empty()) table.parts = {table.part("", select_columns(table, columns))};
    if (table.parts.size() == 1 && !spec.name.empty()) table.parts[0].name.clear();
    const bool is_taken = std::ranges::count(table.parts, name, &Table::Part::name) > 0;
    for (Table::Part& part : table.parts) {
      part.is_named_after_source = part.name.empty();
      part.is_named_by_user = part.name.empty() && !spec.name.empty();
      if (part.name.empty()) part.name = is_taken ? name + "_features" : name;
      if (part.name == "." || part.name.find('/') != std::string::npos)
        refuse("\"{}\" cannot name an array.", part.name);
      if (part.name == "ids" && part.columns.size() == 1) table.id_column = part.columns[0];
    }
    if (table.id_column) keep_as_written(table.columns[table.description_of(*table.id_column)]);
    sources_.push_back({std::move(table), spec.split, !columns.empty()});
  }

  /// Ids stay text unless a number gives each back exactly, which it would not for "007".
  static void keep_as_written(Column& ids) {
    if (!ids.is_plain) ids.kind = Column::Kind::kText;
    ids.keeps_marks = true;
  }

  void learn_from_training() {
    if (std::exchange(has_learnt_, true)) return;
    for (const Source& source : sources_) {
      for (const Table::Part& part : source.table.parts) {
        const Column& column = source.table.column(part.columns[0]);
        if (column.kind == Column::Kind::kRanking) continue;
        options_.known.push_back({.name = part.name,
                                  .headings = part.headings,
                                  .columns = part.columns.size(),
                                  .holds_text = column.kind == Column::Kind::kText,
                                  .kept_marks = column.kept_marks});
      }
    }
  }

  Table open_table(const Spec& spec) {
    if (spec.format == "libsvm") return open_libsvm({spec.file, options_.encoding}, libsvm_shape(spec));
    if (spec.format == "mtx") return open_mtx(spec.file, options_);
    if (spec.format == "npy") return open_npy_table(spec.file, options_);
    if (!tables_.contains({spec.file, spec.split})) open_tables_of_columns(spec.split);
    return tables_.at({spec.file, spec.split})[0];
  }

  /// A column that is the ids of one of a split's tables is that of all, if all have it.
  void open_tables_of_columns(const std::string& split) {
    std::vector<Table*> tables;
    for (const Spec& spec : specs_) {
      const bool has_columns = std::set<std::string>{"text", "csv", "tsv", "arff"}.contains(spec.format);
      if (spec.split != split || !has_columns || tables_.contains({spec.file, split})) continue;
      const auto is_companion = [&](const Spec& other) { return other.file != spec.file && other.split == split; };
      options_.has_company = std::ranges::count(filled_splits_, split) > 0 || std::ranges::any_of(specs_, is_companion);
      Table table = spec.format == "arff" ? open_arff(spec.file, options_) : open_delimited(spec.file, options_);
      table.id_column = find_ids(table, options_);
      tables.push_back(&tables_[{spec.file, split}].emplace_back(std::move(table)));
    }
    const auto names_shared_ids = [&](const Table* one) {
      if (!one->id_column || one->names.empty() || is_unnamed(one->names[*one->id_column])) return false;
      return std::ranges::all_of(tables, [&](const Table* other) {
        return place_of_name(other->names, one->names[*one->id_column]).has_value();
      });
    };
    const auto giver = std::ranges::find_if(tables, names_shared_ids);
    const std::string shared = giver == tables.end() ? "" : (*giver)->names[(*giver)->id_column.value()];
    for (Table* table : tables) {
      if (!shared.empty() && options_.id_headings.empty()) table->id_column = place_of_name(table->names, shared);
      arrange(*table, options_.note);
    }
  }

  /// Of all the files that give this array.
  const LibsvmShape& libsvm_shape(const Spec& spec) {
    const auto name_of = [](const Spec& one) { return one.name.empty() ? default_name(one.file, "") : one.name; };
    const auto [found, is_new] = libsvm_shapes_.try_emplace(name_of(spec));
    if (!is_new) return found->second;
    found->second.follow(options_.known, name_of(spec));
    for (const Spec& other : specs_) {
      if (other.format == "libsvm" && name_of(other) == name_of(spec))
        found->second.widen_for({other.file, options_.encoding});
    }
    return found->second;
  }

  std::vector<Table> open_variables(const Spec& spec) {
    const std::string wanted = spec.part.substr(0, spec.part.find(':'));
    ReadOptions options = options_;
    if (!wanted.empty()) options.note = [](const std::string& /*about another variable*/) {};
    std::vector<Table>& all = tables_[{spec.file, ""}];
    if (all.empty()) all = open_mat(spec.file, options);
    std::vector<Table> tables = all;
    std::erase_if(tables, [&](const Table& table) {
      return !wanted.empty() && table.variable != wanted && !table.variable.starts_with(wanted + "{");
    });
    if (tables.empty() || (tables.size() > 1 && !spec.name.empty()))
      refuse("{}: name one of its matrices after the colon. It has: {}.", spec.file, list_matrices(all));
    for (Table& table : tables) survey_table(table, options_);
    const auto is_users = [&](const Table& table) { return is_transposed_by_user(plain_name(table.variable)); };
    if (tables.size() > 1) orient(tables, is_users, options_.note);
    return tables;
  }

  /// A ranking has a column for each label of all its sources, unless it is known.
  void gather_ranked_labels() {
    std::map<std::string, std::set<std::string>> labels;
    std::vector<Table::Part*> rankings;
    for (Source& source : sources_) {
      for (Table::Part& part : source.table.parts) {
        if (part.columns.size() > 1 || source.table.column(part.columns[0]).kind != Column::Kind::kRanking) continue;
        options_.note(fmt::format("{}: column {} is taken as rankings (see --text)", source.table.where(),
                                  source.table.title(part.columns[0])));
        rankings.push_back(&part);
        for (const std::string& cell : read_column(source.table, part.columns[0])) {
          for (const std::string& label : split_ranking(options_.letter_case == "fold" ? folded(cell) : cell))
            labels[part.name].insert(label);
        }
        if (labels[part.name].size() > limits::kRankedItems)
          refuse("{} ranks over {} labels, which is the limit. See --text.", source.table.where(),
                 limits::kRankedItems);
      }
    }
    for (Table::Part* part : rankings) {
      const auto known = std::ranges::find(options_.known, part->name, &ArrayForm::name);
      const bool is_known = known != options_.known.end() && known->headings.size() > 1;
      part->headings = is_known ? known->headings : Words(labels[part->name].begin(), labels[part->name].end());
    }
  }

  static Words split_ranking(std::string cell) {
    std::ranges::replace(cell, '=', '>');
    Words labels;
    for (const std::string& label : split_at(cell, '>')) {
      if (!trimmed(label).empty()) labels.emplace_back(trimmed(label));
    }
    return labels;
  }

  const ImportRequest& request_;
  ReadOptions options_;
  Words filled_splits_;
  std::vector<Spec> specs_;
  std::vector<Source> sources_;
  bool has_learnt_ = false;
  std::map<std::string, LibsvmShape> libsvm_shapes_;
  std::map<std::pair<std::string, std::string>, std::vector<Table>> tables_;  ///< by file and split
};

}  // namespace

Words splits_of_sources(const ImportRequest& request, const std::string& usual) {
  Words splits;
  for (const std::string& source : request.sources) splits.push_back(split_and_stem(file_of_source(source)).first);
  const std::set<std::string> named(splits.begin(), splits.end());
  if (!request.split.empty() || named.size() == 1 || named.contains(""))
    std::ranges::fill(splits, request.split.empty() ? usual : request.split);
  return splits;
}

std::vector<Source> open_sources(const ImportRequest& request, const Words& splits, const Words& filled_splits) {
  return Opener(request, splits, filled_splits).run();
}

std::string file_of_source(const std::string& source) { return parse_spec(source).file; }

}  // namespace manywing
