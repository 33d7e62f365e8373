#include "importers/sources.h"

#include <regex>

#include "core/names.h"
#include "core/text.h"
#include "importers/cells.h"
#include "importers/formats.h"
#include "importers/orientation.h"
#include "importers/shared_key.h"
#include "importers/training_columns.h"
#include "storage/array_reader.h"

namespace manywing {
namespace {

namespace fs = std::filesystem;

struct Spec {
  std::string name;
  std::string file;
  std::string part;  ///< what follows the file
  std::string format;
};

Spec parse_spec(const std::string& text) {
  // A file's own name may hold either mark.
  for (const size_t equals : {std::string::npos, text.find('=')}) {
    const std::string rest = text.substr(equals + 1);
    for (size_t end = rest.size(); end != std::string::npos && end > 0; end = rest.rfind(':', end - 1)) {
      std::error_code unusable;
      if (!fs::is_regular_file(rest.substr(0, end), unusable) && !is_tenx_folder(rest.substr(0, end))) continue;
      return {equals == std::string::npos ? "" : text.substr(0, equals), rest.substr(0, end),
              rest.substr(std::min(end + 1, rest.size())), ""};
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

class Opener {
 public:
  Opener(const ImportRequest& request, const Node& root) : request_(request), root_(root) {
    std::set<std::string> named_splits;
    for (const std::string& text : request.sources) {
      Spec& spec = specs_.emplace_back(parse_spec(text));
      spec.format = request.format.empty() ? format_of(spec.file) : request.format;
      if (spec.format == "csv" || spec.format == "tsv") spec.format = "text";
      named_splits.insert(split_and_stem(spec.file).first);
    }
    splits_by_name_ = request.options.wanted.empty() && request.split.empty() && named_splits.size() > 1 &&
                      !named_splits.contains("");
  }

  std::vector<Source> run() {
    id_heading_ = choose_id_heading();
    std::vector<Source> sources;
    std::set<std::string> unused(request_.transposed.begin(), request_.transposed.end());
    for (const Spec& spec : specs_) {
      for (Table& table : spec.format == "mat" ? open_variables(spec) : std::vector{open_table(spec)}) {
        const std::string columns = spec.part.substr(std::min(
            spec.part.size(), table.variable.empty() ? 0 : spec.part.substr(0, spec.part.find(':')).size() + 1));
        const std::string name = !spec.name.empty() ? spec.name : default_name(table);
        if (is_transposed_by_user(name)) table = transposed(table);
        unused.erase(name);
        if (!columns.empty()) table.parts = {{name, select_columns(table, columns)}};
        if (table.parts.size() == 1 && !spec.name.empty()) table.parts[0].name.clear();
        const std::string split = split_of(spec);
        for (Table::Part& part : table.parts)
          part.name = !part.name.empty() && columns.empty() ? plain_name(part.name)
                      : spec.name.empty()                   ? adopted(name, split, part.columns.size())
                                                            : name;
        for (Table::Part& part : table.parts) {
          if (!part.may_repeat && std::ranges::count(table.parts, part.name, &Table::Part::name) > 1)
            part.name += "_features";
        }
        sources.push_back({std::move(table), split, !columns.empty()});
      }
    }
    if (!unused.empty())
      refuse("--transpose {}: no source makes an array of that name. Write the source as {}=FILE.", *unused.begin(),
             *unused.begin());
    require_id_column(sources);
    return sources;
  }

 private:
  void require_id_column(const std::vector<Source>& sources) const {
    const std::string& given = request_.options.id_heading;
    const auto has_it = [&](const Source& source) { return place_of_name(source.table.names, given).has_value(); };
    if (!given.empty() && request_.options.wanted.empty() && std::ranges::none_of(sources, has_it))
      refuse("--id-column: no file has a column {}. {}", shown(given), suggest(given, sources.front().table.names));
  }

  static std::string default_name(const Table& table) {
    return plain_name(table.variable.empty() ? split_and_stem(table.file).second : table.variable);
  }

  bool is_transposed_by_user(const std::string& name) const {
    return std::ranges::count(request_.transposed, name) > 0;
  }

  std::string split_of(const Spec& spec) const {
    if (splits_by_name_) return split_and_stem(spec.file).first;
    if (!request_.split.empty() || !request_.options.wanted.empty()) return request_.split;
    const auto at_top = root_.children();
    return splits_of(root_).empty() && std::ssize(at_top) > std::ranges::count(at_top, "names") ? "" : "train";
  }

  /// The one file of a new split gets the name of the one array as wide as it in the first split.
  std::string adopted(const std::string& name, const std::string& split, size_t columns) const {
    if (specs_.size() > 1 || split.empty() || root_.has(split) || !root_.has("train") || root_.has("train/" + name))
      return name;
    std::vector<std::string> fitting;
    for (const std::string& other : root_.open("train").children()) {
      const Node node = root_.open("train/" + other);
      if (columns > 1 && (!node.is_group() || node.has("indptr")) && ArrayReader(node).columns() == columns)
        fitting.push_back(other);
    }
    return fitting.size() == 1 ? fitting[0] : name;
  }

  /// The tables of a split that may have headings, each as it is by itself.
  std::vector<Table> peek_at(const std::string& split) const {
    std::vector<Table> tables;
    for (const Spec& spec : specs_) {
      const bool is_new = std::ranges::count(tables, spec.file, &Table::file) == 0;
      if (split_of(spec) == split && is_new && (spec.format == "text" || spec.format == "arff"))
        tables.push_back(peek_at(spec));
    }
    return tables;
  }

  Table peek_at(const Spec& spec) const {
    ReadOptions options = options_for(spec);
    options.note = [](const std::string& /*told when it is opened*/) {};
    return spec.format == "text" ? open_delimited(spec.file, options) : open_arff(spec.file, options);
  }

  /// What the user or the model names, or else the files' shared key, or else the column that gave the stored ids.
  std::string choose_id_heading() const {
    const std::string& given = request_.options.id_heading;
    const auto has_given = [&](const Table& table) { return place_of_name(table.names, given).has_value(); };
    if (!given.empty() && (request_.options.wanted.empty() || std::ranges::all_of(peek_at(request_.split), has_given)))
      return given;
    std::set<std::string> splits;
    for (const Spec& spec : specs_) splits.insert(split_of(spec));
    for (const std::string& split : specs_.size() > 1 ? splits : std::set<std::string>()) {
      const SharedKey key = find_shared_key(peek_at(split));
      if (key.is_doubtful) require_no_key(key.heading);
      if (key.heading.empty() || key.is_doubtful) continue;
      request_.options.note(
          fmt::format("The column {} identifies the rows of all files (see --id-column)", shown(key.heading)));
      return key.heading;
    }
    for (const char* path : {"train/ids", "ids"}) {
      if (root_.has(path)) return join(ArrayReader(root_.open(path)).headings());
    }
    return given;
  }

  /// Refuses a column that may or may not be a key, unless the model or the user has shown that it is none.
  void require_no_key(const std::string& heading) const {
    const auto is_input = [&](const ArrayForm& form) { return std::ranges::count(form.headings, heading) > 0; };
    const auto has_chosen_columns = [](const Spec& spec) { return !spec.part.empty(); };
    if (std::ranges::any_of(request_.options.wanted, is_input) || std::ranges::any_of(specs_, has_chosen_columns))
      return;
    refuse(
        "The files have the same numbers in the column {}, but in another order. If it identifies the rows, name it "
        "with "
        "--id-column. If the files list the same rows in the same order, name the columns as in NAME=FILE:1-9.",
        shown(heading));
  }

  void follow_training(const Spec& spec, ReadOptions& options) const {
    const TrainingColumns known(peek_at("train"), root_);
    options.not_ids.insert(known.values.begin(), known.values.end());
    const Table own = peek_at(spec);
    for (size_t c = 0; c < own.names.size(); ++c) {
      if (own.kinds[c] == Table::Kind::kNumber && known.texts.contains(own.names[c]))
        options.text_columns.push_back(std::to_string(c));
    }
  }

  ReadOptions options_for(const Spec& spec) const {
    ReadOptions options = request_.options;
    if (!id_heading_.empty()) options.id_heading = id_heading_;
    for (const ArrayForm& form : options.wanted) options.not_ids.insert(form.headings.begin(), form.headings.end());
    const auto is_companion = [&](const Spec& other) {
      return other.file != spec.file && split_of(other) == split_of(spec);
    };
    options.has_company = (split_of(spec).empty() && options.wanted.empty()) || root_.has(split_of(spec)) ||
                          std::ranges::any_of(specs_, is_companion);
    return options;
  }

  Table open_table(const Spec& spec) {
    ReadOptions options = options_for(spec);
    if (spec.format == "text") {
      if (split_of(spec) != "train" && !split_of(spec).empty()) follow_training(spec, options);
      return open_delimited(spec.file, options);
    }
    if (spec.format == "arff") return open_arff(spec.file, options);
    if (spec.format == "mtx") return open_mtx(spec.file, options);
    if (spec.format == "npy") return open_npy_table(spec.file);
    return open_libsvm(spec.file, libsvm_shape(name_of(spec)));
  }

  static std::string name_of(const Spec& spec) {
    return spec.name.empty() ? plain_name(split_and_stem(spec.file).second) : spec.name;
  }

  /// Of all the files that give this array.
  const LibsvmShape& libsvm_shape(const std::string& name) {
    if (libsvm_shapes_.contains(name)) return libsvm_shapes_.at(name);
    // The columns must be those of the same array in the other splits, which its names give.
    LibsvmShape& shape = libsvm_shapes_[name];
    const auto stored_numbers = [&](const std::string& array) {
      std::set<double> numbers;
      if (!root_.has("names/" + array)) return numbers;
      for (const std::string& text : root_.open("names/" + array).read_texts())
        numbers.insert(parse_number(text).value_or(1));
      return numbers;
    };
    if (const auto indices = stored_numbers(name); !indices.empty() && *indices.begin() >= 0) {
      shape.first_index = static_cast<size_t>(*indices.begin());
      shape.last_index = shape.first_index + indices.size() - 1;
      shape.labels = stored_numbers("labels");
      shape.is_multilabel = !shape.labels.empty();
    }
    for (const ArrayForm& form : request_.options.wanted) {
      if (form.is_view && counts_up(form.headings)) {
        shape.first_index = std::stoul(form.headings.front());
        shape.last_index = std::stoul(form.headings.back());
      } else if (form.name == "labels" && form.columns > 1) {
        for (const std::string& label : form.headings) shape.labels.insert(parse_number(label).value_or(1));
        shape.is_multilabel = true;
      }
    }
    const bool counted_from_one = shape.last_index > 0 && shape.first_index == 1;
    for (const Spec& other : specs_) {
      if (other.format != "libsvm" || name_of(other) != name) continue;
      shape.widen_for(other.file);
      if (counted_from_one && shape.first_index == 0)
        refuse("{} has the index 0, but the training data counts its columns from 1.", other.file);
    }
    return shape;
  }

  std::vector<Table> open_variables(const Spec& spec) {
    const std::string wanted = spec.part.substr(0, spec.part.find(':'));
    ReadOptions options = request_.options;
    if (!wanted.empty()) options.note = [](const std::string& /*about another variable*/) {};
    if (!mat_files_.contains(spec.file)) mat_files_[spec.file] = open_mat(spec.file, options);
    std::vector<Table> tables = mat_files_.at(spec.file);
    std::erase_if(tables, [&](const Table& table) {
      return !wanted.empty() && table.variable != wanted && !table.variable.starts_with(wanted + "{");
    });
    if (tables.empty() || (tables.size() > 1 && !spec.name.empty())) {
      refuse("{}: name one of its matrices after the colon. It has: {}.", spec.file,
             list_matrices(mat_files_.at(spec.file)));
    }
    const auto is_users = [&](const Table& table) { return is_transposed_by_user(default_name(table)); };
    if (tables.size() > 1) orient(tables, is_users, request_.options.note);
    return tables;
  }

  const ImportRequest& request_;
  const Node& root_;
  std::vector<Spec> specs_;
  bool splits_by_name_ = false;
  std::string id_heading_;
  std::map<std::string, LibsvmShape> libsvm_shapes_;
  std::map<std::string, std::vector<Table>> mat_files_;
};

}  // namespace

std::vector<Source> open_sources(const ImportRequest& request, const Node& root) { return Opener(request, root).run(); }

std::string file_of_source(const std::string& source) { return parse_spec(source).file; }

std::vector<std::string> splits_of(const Node& root) {
  std::vector<std::string> splits = root.children();
  std::erase_if(splits, [&](const std::string& name) {
    return name == "names" || !root.open(name).is_group() || root.has(name + "/indptr");
  });
  return splits;
}

}  // namespace manywing
