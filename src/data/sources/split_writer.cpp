#include "data/sources/split_writer.h"

#include "core/names.h"
#include "core/text.h"
#include "data/sources/derived_arrays.h"
#include "storage/array_reader.h"
#include "storage/array_writer.h"
#include "storage/hdf5_file.h"

namespace manywing {
namespace {

/// Whole numbers may be classes, which must stay exact.
void write_column(const Array& array, const Node& root, const std::string& path) {
  const std::vector<double> values = array.read_exact(0, array.rows());
  root.write<double>(path, values, {values.size()},
                     std::ranges::all_of(values, fits_integer) ? Stored::kInt64 : Stored::kFloat64);
}

bool needs_doubles(const Array& array) {
  const auto loses_digits = [](double value) { return !std::isnan(value) && static_cast<float>(value) != value; };
  bool needs = false;
  array.in_blocks(0, array.holds_doubles() ? array.rows() : 0, [&](size_t first, size_t count) {
    needs = needs || std::ranges::any_of(array.read_exact(first, count), loses_digits);
  });
  return needs;
}

void write_values(const Array& array, const Node& root, const std::string& path) {
  if (array.holds_text()) {
    const Node texts = root.create_growing(path, array.columns() == 1 ? 0 : array.columns(), Stored::kText);
    array.in_blocks(0, array.rows(),
                    [&](size_t first, size_t count) { texts.write_text_rows(first, array.read_texts(first, count)); });
  } else if (array.is_sparse()) {
    ArrayWriter writer(root, path, array.columns(), ArrayWriter::Layout::kSparse, Stored::kFloat32);
    array.in_blocks(0, array.rows(), [&](size_t first, size_t count) {
      const RowStore block = array.read(first, count);
      for (size_t r = 0; r < count; ++r) writer.append(block.window(), r);
    });
    writer.finish();
  } else if (array.columns() == 1) {
    write_column(array, root, path);
  } else if (needs_doubles(array)) {
    const Node numbers = root.create(path, array.shape(), Stored::kFloat64);
    array.in_blocks(0, array.rows(), [&](size_t first, size_t count) {
      numbers.write_rows<double>(first, array.read_exact(first, count));
    });
  } else {
    const Node numbers = root.create(path, array.shape(), Stored::kFloat32);
    array.in_blocks(0, array.rows(), [&](size_t first, size_t count) {
      numbers.write_rows(first, array.read(first, count).window().dense().flat());
    });
  }
}

/// With its columns in the order of the file's names for them. If the file has none, it gets them.
SharedArray with_stored_names(const SharedArray& array, const Node& root, const std::string& name) {
  const Words headings = array->headings();
  if (headings.size() < 2) return array;
  if (!root.has("names/" + name)) {
    root.write_texts("names/" + name, headings);
    if (!array->synonyms().empty()) root.write_texts(kSynonymsGroup + name, array->synonyms());
    return array;
  }
  const Words names = root.open("names/" + name).read_texts();
  const Words synonyms = root.has(kSynonymsGroup + name) ? root.open(kSynonymsGroup + name).read_texts() : Words();
  const ColumnMatch match =
      match_columns(names, headings, synonyms.size() == names.size() ? synonyms : Words(), array->synonyms());
  match.require_all(array->where(), root.file());
  return pick_columns(array, match.places);
}

void require_form_of_other_splits(const Array& array, const Node& root, const std::string& name) {
  for (const std::string& split : root.children()) {
    if (split == "names" || name == "ids" || !root.has(split + "/" + name)) continue;
    const ArrayReader other(root.open(split + "/" + name));
    if (other.form() != array.form())
      refuse("{} has {}, but {} has {}.", array.where(), array.form(), other.where(), other.form());
  }
}

}  // namespace

void write_split(const ArraySource& source, const std::string& split, const fs::path& out) {
  if (split.empty() || split == "names" || split == "all" || split.find('/') != std::string::npos)
    refuse("{} cannot name a split. The usual ones are train, validation and test.", shown(split));
  const auto fill = [&](const Node& root) {
    if (root.has(split)) refuse("{} has the split /{} already, and no data is replaced.", out.string(), split);
    if (source.is_single_cell() && root.integer_attribute(kSingleCellAttribute).empty())
      root.set_attribute(kSingleCellAttribute, std::int64_t{1});
    for (const std::string& name : arrays_under(source, "/" + split)) {
      const std::string path = "/" + split + "/" + name;
      const SharedArray array = with_stored_names(source.open(path), root, name);
      require_form_of_other_splits(*array, root, name);
      write_values(*array, root, path);
      if (array->headings().size() == 1) root.open(path).set_attribute(kHeadingAttribute, array->headings()[0]);
    }
  };
  const WriteTurn turn(out);
  if (!fs::exists(out)) return write_hdf5(out, kDataFormat, fill);
  if (!has_format(out, kDataFormat)) refuse("{} is not a data file of manywing's. Give another name.", out.string());
  extend_hdf5(out, kDataFormat, fill);
}

}  // namespace manywing
