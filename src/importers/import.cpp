#include "importers/import.h"

#include <set>

#include "core/text.h"
#include "importers/pieces.h"
#include "storage/array_reader.h"

namespace manywing {
namespace {

/// It must have the columns that it has in the other splits.
void require_fit(const Piece& piece, const Node& root) {
  const ArrayReader array(root.open(piece.path));
  for (const std::string& split : splits_of(root)) {
    if (!root.has(path_of(split, piece.name)) || piece.name == "ids" || split == kWaitingGroup) continue;
    const ArrayReader other(root.open(path_of(split, piece.name)));
    if (other.form() == array.form()) continue;
    refuse(
        "{} gives `{}` {}, but it has {} in /{}. Name the columns as in NAME=FILE:0-9, or see --text. Sparse files "
        "must come in one command.",
        piece.table, piece.name, array.form(), other.form(), split);
  }
}

void remark_on_gaps(const Piece& piece, const Warn& note) {
  const auto missing = std::ranges::count(piece.complete, 0);
  if (missing == 0 || piece.name == "ids") return;
  note(fmt::format("{}: values are missing in {} of `{}`, first in row {}", piece.table, counted(missing, "row"),
                   piece.name, std::ranges::find(piece.complete, 0) - piece.complete.begin()));
}

/// Returns the arrays that are new.
std::vector<Piece> write_sources(const std::vector<Source>& sources, const Node& root, const ReadOptions& options) {
  const std::vector<Piece> pieces = write_pieces(sources, root, options);
  std::vector<Piece> arrays;
  std::set<std::string> done;
  for (const Piece& first : pieces) {
    if (!done.insert(first.split).second) continue;
    std::vector<Piece> own = pieces;
    std::erase_if(own, [&](const Piece& piece) { return piece.split != first.split; });
    std::ranges::move(join_pieces(std::move(own), root, options.note), std::back_inserter(arrays));
  }
  if (root.has(kWaitingGroup)) root.remove(kWaitingGroup);
  for (auto piece = arrays.rbegin(); piece != arrays.rend(); ++piece) require_fit(*piece, root);
  for (const Piece& piece : arrays) {
    if (!piece.heading.empty()) root.open(piece.path).set_attribute(kHeadingAttribute, piece.heading);
    remark_on_gaps(piece, options.note);
  }
  return arrays;
}

void remark_on_splits(const std::vector<Piece>& arrays, const Node& root, const Warn& note) {
  const auto ids_of = [&](const std::string& split) {
    const ArrayReader ids(root.open(split + "/ids"));
    return ids.read_texts(0, ids.rows());
  };
  const bool adds_training = std::ranges::count(arrays, "train", &Piece::split) > 0;
  for (const Piece& piece : arrays) {
    if (adds_training || !root.has("train") || root.has("train/" + piece.name)) continue;
    note(fmt::format("/train has no `{}`, so a model cannot use /{}. NAME={} gives it another name", piece.name,
                     piece.path, piece.table));
  }
  if (std::ranges::count(arrays, "ids", &Piece::name) == 0 || !root.has("train/ids") || !root.has("test/ids")) return;
  if (const auto warning = shared_ids_warning(ids_of("train"), ids_of("test"))) note("warning: " + *warning);
}

std::string summary_of(const std::vector<Piece>& arrays, const Node& root) {
  std::vector<Words> lines;
  for (const Piece& piece : arrays) {
    const ArrayReader array(root.open(piece.path));
    const char* form = array.holds_text() ? "text" : array.is_sparse() ? "sparse" : "";
    lines.push_back({"  /" + piece.path, fmt::format("{} x {}", array.rows(), array.columns()), form, piece.origin});
  }
  return aligned(lines);
}

}  // namespace

std::string import_files(const ImportRequest& request, const fs::path& out, Format format) {
  const WriteTurn turn(out);
  // Other programs take no turns, and nor does anyone on a file system without locks.
  FileWatch watch;
  watch.add(out);
  std::string summary;
  const auto fill = [&](const Node& root) {
    if (root.has("obs") && root.has("var") && root.text_attribute("encoding-type"))
      refuse(
          "{} is AnnData or MuData, which its library could no longer read with an added group. Add the columns to its "
          "obs in Python.",
          out.string());
    const std::vector<Source> sources = open_sources(request, root);
    for (const Source& source : sources) watch.add(source.table.file);
    const std::vector<Piece> arrays = write_sources(sources, root, request.options);
    if (arrays.empty() && root.children().empty()) refuse("{} has no values.", sources.front().table.where());
    if (arrays.empty()) refuse("{} has all these arrays already, and import replaces no data.", root.file());
    remark_on_splits(arrays, root, request.options.note);
    summary = summary_of(arrays, root);
    watch.require_unchanged();
  };
  fs::exists(out) ? extend_hdf5(out, format, fill) : write_hdf5(out, format, fill);
  return summary;
}

ShapedTables read_in_shape(ImportRequest request) {
  Words own_names;
  std::map<std::string, std::string> renamed;
  for (ArrayForm& form : request.options.wanted) {
    std::string name = plain_name(form.name);
    while (name == "ids" || name == "names" || std::ranges::count(own_names, name) > 0) name += "_";
    renamed[form.name] = name;
    own_names.push_back(form.name = name);
  }
  for (ArrayForm& form : request.options.wanted) {
    for (std::string& other : form.lookalikes) other = renamed.contains(other) ? renamed.at(other) : plain_name(other);
  }
  if (request.options.letter_case.empty()) request.options.letter_case = "keep";
  const Node root = scratch_hdf5(join(request.sources, " + "));
  const std::vector<Source> sources = shape_sources(open_sources(request, root), request.options);
  FileWatch watch;
  for (const Source& source : sources) watch.add(source.table.file);
  for (const ArrayForm& form : request.options.wanted) {
    if (form.headings.size() > 1) root.write_texts("names/" + form.name, form.headings);
  }
  write_sources(sources, root, request.options);
  watch.require_unchanged();
  return {root, own_names};
}

}  // namespace manywing
