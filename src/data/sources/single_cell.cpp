#include "data/sources/single_cell.h"

#include <unordered_map>
#include <unordered_set>

#include "core/names.h"
#include "core/text.h"
#include "storage/array_reader.h"

namespace manywing {
namespace {

Words all_texts(const SharedArray& array) { return array->read_texts(0, array->rows()); }

bool is_anndata(const Node& group) {
  return group.has("var") && group.has("obs") && group.open("obs").text_attribute("encoding-type") == "dataframe";
}

bool is_tenx_matrix(const Node& root, const std::string& name) {
  const bool has_features = root.has(name + "/features/id") || root.has(name + "/genes");
  return has_features && root.has(name + "/barcodes") && root.has(name + "/indptr");
}

SharedArray with_gene_names(SharedArray matrix, const Node& genes) {
  const auto column = synonym_column(genes.texts_attribute("column-order"));
  return with_headings(std::move(matrix), all_texts(open_index(genes)),
                       column ? all_texts(open_element(genes, *column)) : Words());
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
        if ((path + "/").starts_with(modality)) array = pick_rows(array, places);
      }
      opened_[path] = array;
    }
    return opened_.at(path);
  }

  /// MuData's top has the same tables as an AnnData, and a map to the rows of each modality.
  void add_anndata(const Node& root) {
    listed_["/ids"] = [root] { return open_index(root.open("obs")); };
    add_tables(root);
    const Words modalities = root.has("mod") ? root.open("mod").children() : Words();
    for (const std::int64_t axis : root.integer_attribute("axis"))
      require_shared_cells(root.file(), axis, modalities.size());
    for (const std::string& name : modalities) {
      const Node modality = root.open("mod/" + name);
      listed_.erase("/obsm/" + name);  // It only says which cells the modality has.
      add_tables(modality);
      place_cells(all_texts(open_index(root.open("obs"))), all_texts(open_index(modality.open("obs"))), modality);
    }
  }

  /// Cell Ranger 3 has one matrix with several types of feature. Version 2 has a matrix of genes for each genome, with
  /// barcodes of its own.
  void add_tenx(const std::vector<Node>& matrices) {
    const auto barcodes_of = [](const Node& matrix) { return all_texts(open_element(matrix, "barcodes")); };
    Words all = barcodes_of(matrices[0]);
    for (const Node& matrix : std::span(matrices).subspan(1)) {
      const std::unordered_set<std::string> known(all.begin(), all.end());
      std::ranges::copy_if(barcodes_of(matrix), std::back_inserter(all),
                           [&](const std::string& cell) { return !known.contains(cell); });
    }
    for (const Node& matrix : matrices) {
      add_features(matrix);
      if (matrices.size() > 1) place_cells(all, barcodes_of(matrix), matrix);
    }
    listed_["/ids"] = [ids = text_array(matrices[0].where() + "/barcodes", std::move(all), 1)] { return ids; };
  }

 private:
  void add_features(const Node& matrix) {
    const Words ids = matrix.open(matrix.has("features/id") ? "features/id" : "genes").read_texts();
    Words names = ids;
    for (const char* list : {"gene_names", "features/name"}) {
      if (matrix.has(list)) names = matrix.open(list).read_texts();
    }
    const SharedArray all =
        with_headings(std::make_shared<ArrayReader>(matrix, ArrayReader::Objects::kInSparseColumns), names, ids);
    if (!matrix.has("features/feature_type")) {
      listed_[matrix.path()] = [all] { return all; };
      return;
    }
    opened_[matrix.path()] = all;
    const Words types = matrix.open("features/feature_type").read_texts();
    if (types.size() != names.size() || types.size() != ids.size())
      refuse("{}/features has not one type for each feature.", matrix.where());
    struct Features {
      std::vector<size_t> places;
      Words names;
      Words ids;
    };
    std::map<std::string, Features> by_type;
    for (size_t c = 0; c < types.size(); ++c) {
      Features& features = by_type[types[c]];
      features.places.push_back(c);
      features.names.push_back(names[c]);
      features.ids.push_back(ids[c]);
    }
    for (const auto& [type, features] : by_type) {
      listed_["/" + join(words_in(type), "_")] = [all, own = features] {
        return with_headings(pick_columns(all, own.places), own.names, own.ids);
      };
    }
  }

  void add_tables(const Node& data) {
    const std::string start = data.path() == "/" ? "/" : data.path() + "/";
    const auto add_matrix = [&](const std::string& path, const std::string& features) {
      listed_[start + path] = [=] { return with_gene_names(open_element(data, path), data.open(features)); };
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

  void place_cells(const Words& all, const Words& own, const Node& modality) {
    if (all != own) cells_of_modality_[modality.path() + "/"] = rows_of_cells(all, own, modality.where());
  }

  std::shared_ptr<const ArraySource> plain_;
  std::map<std::string, std::function<SharedArray()>> listed_;
  std::map<std::string, std::vector<size_t>> cells_of_modality_;  ///< for those that have other rows than the whole
  mutable std::map<std::string, SharedArray> opened_;
};

}  // namespace

std::optional<std::string> synonym_column(const Words& columns) {
  // Where the genes go by their ids, the second name is the symbol.
  for (const char* name :
       {"gene_ids", "gene_id", "ensembl_id", "gene_symbols", "gene_symbol", "feature_name", "gene_name", "symbol"}) {
    if (const auto place = place_of_name(columns, name)) return columns[*place];
  }
  return std::nullopt;
}

void require_shared_cells(const std::string& where, std::int64_t axis, size_t modalities) {
  if (axis != 1 || modalities < 2) return;
  refuse(
      "{} has axis 1, so its modalities are samples of different cells, and not views of the same ones. Join them into "
      "one AnnData, as with anndata.concat(data.mod, index_unique=\"-\").",
      where);
}

std::vector<size_t> rows_of_cells(const Words& all, const Words& own, const std::string& modality) {
  std::unordered_map<std::string_view, size_t> rows;
  for (size_t r = 0; r < own.size(); ++r) {
    if (!rows.emplace(own[r], r).second)
      refuse("{} has the cell {} twice, so it cannot be matched with the other modalities.", modality, shown(own[r]));
  }
  std::vector<size_t> places;
  for (const std::string& cell : all) places.push_back(rows.contains(cell) ? rows.at(cell) : kNowhere);
  return places;
}

std::shared_ptr<const ArraySource> single_cell_source(const Node& root) {
  const auto source = std::make_shared<CellSource>(root);
  if (is_anndata(root)) source->add_anndata(root);
  std::vector<Node> matrices;
  for (const std::string& name : root.children()) {
    if (is_tenx_matrix(root, name)) matrices.push_back(root.open(name));
  }
  if (!matrices.empty()) source->add_tenx(matrices);
  return source->children("/").empty() ? nullptr : source;
}

}  // namespace manywing
