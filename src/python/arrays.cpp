// Data in memory, and the rules by which the columns of a table are named, grouped and matched.
#include "bindings.h"
#include "core/text.h"
#include "data/sources/single_cell.h"
#include "data/sources/split_writer.h"
#include "numpy_arrays.h"
#include "tables/arrangement.h"
#include "tables/survey.h"

namespace manywing {
namespace {

/// For each object, its row of an array, as `rows_of_cells` gives them.
using Places = std::optional<std::vector<size_t>>;

std::string where(const MemorySource& arrays, const std::string& path) { return arrays.name() + ":" + path; }

void add(MemorySource& arrays, const std::string& path, SharedArray array, Words headings, Words synonyms,
         const Places& places) {
  if (!headings.empty()) array = with_headings(array, std::move(headings), std::move(synonyms));
  if (places) array = pick_rows(array, *places);
  arrays.add_array(path, std::move(array));
}

void add_dense(MemorySource& arrays, const std::string& path, NumPy values, Words headings, Words synonyms,
               const Places& places) {
  add(arrays, path, dense_array(where(arrays, path), std::move(values)), std::move(headings), std::move(synonyms),
      places);
}

void add_csr(MemorySource& arrays, const std::string& path, NumPy values, NumPy indices, NumPy starts, size_t columns,
             Words headings, Words synonyms, const Places& places) {
  auto array = csr_array(where(arrays, path), std::move(values), std::move(indices), std::move(starts), columns);
  add(arrays, path, std::move(array), std::move(headings), std::move(synonyms), places);
}

void add_texts(MemorySource& arrays, const std::string& path, Words texts, size_t columns, Words headings,
               const Places& places) {
  add(arrays, path, text_array(where(arrays, path), std::move(texts), columns), std::move(headings), {}, places);
}

/// Null unless all values are of exactly this type, and are matrices that can be read as they are.
std::shared_ptr<MemorySource> of_matrices(const nb::dict& named, nb::handle ndarray_type) {
  auto arrays = std::make_shared<MemorySource>();
  std::optional<size_t> rows;
  for (const auto [name, values] : named) {
    NumPy matrix;
    if (!values.type().is(ndarray_type) || !nb::try_cast(values, matrix, false)) return nullptr;
    if (matrix.ndim() != 2 || !is_native(matrix) || matrix.shape(0) != rows.value_or(matrix.shape(0))) return nullptr;
    rows = matrix.shape(0);
    add_dense(*arrays, "/" + nb::cast<std::string>(name), std::move(matrix), {}, {}, {});
  }
  return arrays;
}

void write(const MemorySource& arrays, const std::string& split, const std::filesystem::path& out) {
  const std::scoped_lock lock(files_mutex);
  write_split(arrays, split, out);
}

std::string array_name(const std::string& heading) { return plain_name(lower(heading)); }

/// The arrays that `import` makes of such columns. That of the plain numbers has no name. `cells_of` gives a column as
/// text, and is asked only for those that may be the ids.
std::vector<std::pair<std::string, std::vector<size_t>>> group_columns(Words names, const std::vector<bool>& is_text,
                                                                       const nb::callable& cells_of) {
  Table table;
  table.file = "X";
  table.width = names.size();
  table.names = std::move(names);
  for (size_t c = 0; c < table.width; ++c) {
    const Column::Kind kind = is_text.at(c) ? Column::Kind::kText : Column::Kind::kNumber;
    const bool is_named = is_id_name(table.names[c]) || ends_in_id(table.names[c]);
    const Words cells = is_named || (may_be_ids(table, c) && is_text[c]) ? nb::cast<Words>(cells_of(c)) : Words();
    // A frame has no training rows to go by, and a few of its rows may show each category once.
    constexpr size_t kFewestRows = 20;
    table.columns.push_back(survey_cells(is_named || cells.size() >= kFewestRows ? cells : Words(), kind));
  }
  table.id_column = find_ids(table, {});
  arrange(table, [](const std::string& text) { nb::module_::import_("manywing._messages").attr("warn")(text); });
  std::vector<std::pair<std::string, std::vector<size_t>>> groups;
  for (const Table::Part& part : table.parts) groups.emplace_back(part.name, part.columns);
  return groups;
}

std::vector<size_t> find_columns(const Words& wanted, const Words& offered, const std::string& table,
                                 const std::string& user) {
  const ColumnMatch match = match_columns(wanted, offered);
  match.require_all(table, user);
  return match.places;
}

bool has_columns(const Words& wanted, const Words& offered) { return match_columns(wanted, offered).lacking.empty(); }

}  // namespace

void bind_arrays(nb::module_& module) {
  const nb::arg next;
  const auto places = nb::arg().none();
  nb::class_<MemorySource>(module, "Arrays")
      .def(nb::init<bool>())
      .def(nb::init<bool, std::string>())
      .def("name_loosely", &MemorySource::name_loosely)
      .def_static("of_matrices", of_matrices)
      .def("add_dense", add_dense, next, next, next, next, places)
      .def("add_csr", add_csr, next, next, next, next, next, next, next, places)
      .def("add_texts", add_texts, next, next, next, next, places)
      .def("write", write, WithoutGil());
  module.def("synonym_column", synonym_column);
  module.def("require_shared_cells", require_shared_cells);
  module.def("rows_of_cells", rows_of_cells);
  module.def("array_name", array_name);
  module.def("group_columns", group_columns);
  module.def("find_columns", find_columns);
  module.def("has_columns", has_columns);
}

}  // namespace manywing
