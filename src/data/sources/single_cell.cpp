#include "data/sources/single_cell.h"

#include "core/text.h"
#include "storage/array_reader.h"

namespace manywing {
namespace {

Words all_texts(const SharedArray& array) { return array->read_texts(0, array->rows()); }

bool is_anndata(const Node& group) {
  return group.has("var") && group.has("obs") && group.open("obs").text_attribute("encoding-type") == "dataframe";
}

/// Lists the arrays that are about the cells. Any other path is read as it is stored.
class CellSource final : public ArraySource {
 public:
  explicit CellSource(const Node& root) : plain_(plain_source(root)) {}

  fs::path file() const override { return plain_->file(); }
  bool is_single_cell() const override { return true; }
  bool has(const std::string& path) const override {
    if (listed_.contains(path)) return true;
    const bool is_map_of_modality = path.starts_with("/obsm/") && plain_->has("/mod/" + path.substr(6));
    return plain_->has(path) && !is_map_of_modality;
  }
  bool is_group(const std::string& path) const override { return !listed_.contains(path) && plain_->is_group(path); }

  Words children(const std::string& group) const override {
    const std::string prefix = group.ends_with('/') ? group : group + "/";
    Words names;
    for (const auto& [path, opener] : listed_) {
      if (!path.starts_with(prefix)) continue;
      const std::string name = path.substr(prefix.size(), path.find('/', prefix.size()) - prefix.size());
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
    return names;
  }

  SharedArray open(const std::string& path) const override {
    if (!opened_.contains(path)) {
      SharedArray array = listed_.contains(path) ? listed_.at(path)() : plain_->open(path);
      for (const auto& [modality, places] : cells_of_modality_) {
        if (path.starts_with(modality)) array = pick_rows(array, places);
      }
      opened_[path] = array;
    }
    return opened_.at(path);
  }

  /// MuData's top has the same tables as an AnnData, and a map to the rows of each modality.
  void add_anndata(const Node& root) {
    listed_["/ids"] = [root] { return open_index(root.open("obs")); };
    add_tables(root);
    for (const std::string& name : root.has("mod") ? root.open("mod").children() : Words()) {
      const Node modality = root.open("mod/" + name);
      listed_.erase("/obsm/" + name);  // It only says which cells the modality has.
      add_tables(modality);
      match_cells(root, modality);
    }
  }

  /// Cell Ranger 3 has one matrix with several types of feature, and version 2 a matrix of genes for each genome.
  void add_tenx(const Node& matrix) {
    listed_["/ids"] = [matrix] { return open_element(matrix, "barcodes"); };
    Words names;
    for (const char* list : {"genes", "gene_names", "features/id", "features/name"}) {
      if (matrix.has(list)) names = matrix.open(list).read_texts();
    }
    const SharedArray all =
        with_headings(std::make_shared<ArrayReader>(matrix, ArrayReader::Objects::kInSparseColumns), names);
    opened_[matrix.path()] = all;
    if (!matrix.has("features/feature_type")) {
      listed_[matrix.path()] = [all] { return all; };
      return;
    }
    const Words types = matrix.open("features/feature_type").read_texts();
    if (types.size() != names.size()) refuse("{}/features has not one type for each feature.", matrix.where());
    std::map<std::string, std::pair<std::vector<size_t>, Words>> by_type;
    for (size_t c = 0; c < types.size(); ++c) {
      by_type[types[c]].first.push_back(c);
      by_type[types[c]].second.push_back(names[c]);
    }
    for (const auto& [type, features] : by_type) {
      listed_["/" + join(words_in(type), "_")] = [all, own = features] {
        return with_headings(pick_columns(all, own.first), own.second);
      };
    }
  }

 private:
  void add_tables(const Node& data) {
    const std::string start = data.path() == "/" ? "/" : data.path() + "/";
    const auto add_matrix = [&](const std::string& path, const std::string& features) {
      listed_[start + path] = [=] {
        return with_headings(open_element(data, path), all_texts(open_index(data.open(features))));
      };
    };
    const auto members = [&](const char* group) { return data.has(group) ? data.open(group).children() : Words(); };
    if (data.has("X")) add_matrix("X", "var");
    if (data.has("raw/X")) add_matrix("raw/X", "raw/var");
    for (const std::string& name : members("layers")) add_matrix("layers/" + name, "var");
    for (const std::string& name : members("obsm"))
      listed_[start + "obsm/" + name] = [=] { return open_element(data.open("obsm"), name); };
    for (const std::string& name : data.open("obs").texts_attribute("column-order"))
      listed_[start + "obs/" + name] = [=] { return with_headings(open_element(data.open("obs"), name), {name}); };
  }

  /// By their names, which also holds where the stored map has gone stale.
  void match_cells(const Node& root, const Node& modality) {
    const Words all = all_texts(open_index(root.open("obs")));
    const Words own = all_texts(open_index(modality.open("obs")));
    if (all == own) return;
    std::map<std::string_view, size_t> rows;
    for (size_t r = 0; r < own.size(); ++r) {
      if (!rows.emplace(own[r], r).second)
        refuse("{} has the cell {} twice, so it cannot be matched with the other modalities.", modality.where(),
               shown(own[r]));
    }
    std::vector<size_t>& places = cells_of_modality_[modality.path() + "/"];
    for (const std::string& cell : all) places.push_back(rows.contains(cell) ? rows.at(cell) : kNowhere);
  }

  std::shared_ptr<const ArraySource> plain_;
  std::map<std::string, std::function<SharedArray()>> listed_;
  std::map<std::string, std::vector<size_t>> cells_of_modality_;  ///< for those that have other rows than the whole
  mutable std::map<std::string, SharedArray> opened_;
};

}  // namespace

std::shared_ptr<const ArraySource> single_cell_source(const Node& root) {
  const auto source = std::make_shared<CellSource>(root);
  if (is_anndata(root)) source->add_anndata(root);
  for (const std::string& name : root.children()) {
    const bool has_features = root.has(name + "/features/id") || root.has(name + "/genes");
    if (has_features && root.has(name + "/barcodes") && root.has(name + "/indptr")) source->add_tenx(root.open(name));
  }
  return source->children("/").empty() ? nullptr : source;
}

}  // namespace manywing
