// MATLAB's files, of version 4, 5 and 7.3, through libmatio.
#include "storage/hdf5_file.h"
#include "tables/formats.h"

#ifdef MANYWING_HAS_MATIO
#include <matio.h>

#include "core/text.h"
#include "tables/entries.h"
#include "tables/mat_contents.h"

namespace manywing {
namespace {

/// Keeps the variable alive that it is part of.
using Variable = std::shared_ptr<matvar_t>;

double value_at(const void* data, matio_types type, size_t i) {
  switch (type) {
    case MAT_T_DOUBLE:
      return static_cast<const double*>(data)[i];
    case MAT_T_SINGLE:
      return static_cast<const float*>(data)[i];
    case MAT_T_INT64:
      return static_cast<double>(static_cast<const std::int64_t*>(data)[i]);
    case MAT_T_UINT64:
      return static_cast<double>(static_cast<const std::uint64_t*>(data)[i]);
    case MAT_T_INT32:
      return static_cast<const std::int32_t*>(data)[i];
    case MAT_T_UINT32:
      return static_cast<const std::uint32_t*>(data)[i];
    case MAT_T_INT16:
      return static_cast<const std::int16_t*>(data)[i];
    case MAT_T_UINT16:
      return static_cast<const std::uint16_t*>(data)[i];
    case MAT_T_INT8:
      return static_cast<const std::int8_t*>(data)[i];
    default:
      return static_cast<const std::uint8_t*>(data)[i];
  }
}

size_t size_of(const matvar_t& variable) {
  size_t size = 1;
  for (int axis = 0; axis < variable.rank; ++axis) size *= variable.dims[axis];
  return size;
}

std::string text_of(const matvar_t& variable) {
  if (variable.data == nullptr) return "";
  if (variable.data_size == 1) return {static_cast<const char*>(variable.data), variable.nbytes};
  const auto* letters = static_cast<const char16_t*>(variable.data);
  return std::filesystem::path(letters, letters + size_of(variable)).string();  // From UTF-16 to UTF-8.
}

void read_sparse(const Variable& variable, const std::string& where, CellSink& sink) {
  const auto& sparse = *static_cast<const mat_sparse_t*>(variable->data);
  if (sparse.njc != variable->dims[1] + 1) refuse("{} is a broken sparse matrix.", where);
  std::vector<Entry> entries;
  for (std::uint32_t c = 0; c < variable->dims[1]; ++c) {
    for (size_t i = sparse.jc[c]; i < sparse.jc[c + 1]; ++i) {
      if (i >= sparse.nir || i >= sparse.ndata || sparse.ir[i] >= variable->dims[0])
        refuse("{} is a broken sparse matrix.", where);
      entries.push_back({sparse.ir[i], c, value_at(sparse.data, variable->data_type, i)});
    }
  }
  put_entries(std::move(entries), variable->dims[0], variable->dims[1], {}, sink);
}

class Lister {
 public:
  Lister(const std::string& path, const ReadOptions& options) : path_(path), options_(options) {}

  void add(const Variable& variable, const std::string& name) {
    if (!variable) return;
    if (variable->class_type == MAT_C_OBJECT || variable->class_type == MAT_C_OPAQUE) return pass_over_object(name);
    if (variable->data == nullptr || size_of(*variable) == 0) return;
    const size_t size = size_of(*variable);
    const matio_classes kind = variable->class_type;
    if (kind == MAT_C_CELL) return add_cells(variable, name);
    if (kind == MAT_C_STRUCT && size == 1) {
      for (size_t field = 0; field < Mat_VarGetNumberOfFields(variable.get()); ++field) {
        add({variable, Mat_VarGetStructFieldByIndex(variable.get(), field, 0)},
            name + "." + Mat_VarGetStructFieldnames(variable.get())[field]);
      }
    } else if (kind >= MAT_C_SPARSE && kind <= MAT_C_UINT64 && variable->isComplex == 0 && size > 1) {
      add_matrix(variable, name);
    } else {
      options_.note(fmt::format("{}:{} is left out: it is not a matrix of real numbers", path_, name));
    }
  }

  void pass_over_object(const std::string& name) const {
    options_.note(
        fmt::format("{}:{} is left out: it is an object, such as a string, a date or a table. To import it, "
                    "save it as numbers or with cellstr",
                    path_, name));
  }

  std::vector<Table> tables;

 private:
  Table& start_table(const std::string& name, size_t rows, size_t columns) {
    Table& table = tables.emplace_back();
    table.file = path_;
    table.variable = name;
    table.set_matrix(rows, columns);
    return table;
  }

  void add_cells(const Variable& variable, const std::string& name) {
    const std::span cells(static_cast<matvar_t**>(variable->data), size_of(*variable));
    if (!std::ranges::all_of(cells,
                             [](const matvar_t* cell) { return cell != nullptr && cell->class_type == MAT_C_CHAR; })) {
      for (size_t i = 0; i < cells.size(); ++i) add({variable, cells[i]}, fmt::format("{}{{{}}}", name, i + 1));
      return;
    }
    Table& table = start_table(name, cells.size(), 1);
    table.columns[0].kind = Column::Kind::kText;
    table.columns[0].has_fixed_kind = true;
    table.read = [variable, cells](CellSink& sink) {
      for (const matvar_t* cell : cells) {
        sink.put_text(0, text_of(*cell));
        sink.end_row();
      }
    };
  }

  void add_matrix(const Variable& variable, const std::string& name) {
    const bool is_sparse = variable->class_type == MAT_C_SPARSE;
    const size_t size = size_of(*variable);
    const size_t rows = variable->dims[0] == 1 && !is_sparse ? size : variable->dims[0];
    if (!is_sparse && variable->nbytes < size * Mat_SizeOf(variable->data_type))
      refuse("{}:{} is damaged.", path_, name);
    Table& table = start_table(name, rows, size / rows);
    table.is_sparse = is_sparse;
    table.read = [=, where = table.where()](CellSink& sink) {
      if (is_sparse) return read_sparse(variable, where, sink);
      for (size_t r = 0; r < rows; ++r, sink.end_row()) {
        for (size_t c = 0; c < size / rows; ++c)
          sink.put_number(c, value_at(variable->data, variable->data_type, c * rows + r));
      }
    };
  }

  const std::string& path_;
  const ReadOptions& options_;
};

/// libmatio reports damage only to its log, and returns what it has.
std::string& last_complaint() {
  static std::string complaint;
  return complaint;
}

void add_listed(mat_t* file, const std::string& path, Lister& lister) {
  for (const MatEntry& entry : list_mat_contents(path)) {
    if (entry.is_object || entry.name.empty()) {
      Mat_VarFree(Mat_VarReadNextInfo(file));
      last_complaint().clear();
      if (!entry.name.empty()) lister.pass_over_object(entry.name);
      continue;
    }
    const Variable variable{Mat_VarReadNext(file), Mat_VarFree};
    if (!last_complaint().empty()) return;
    if (!variable || variable->name == nullptr || variable->name != entry.name)
      refuse("Cannot read {}: {} is damaged.", path, printable(entry.name));
    lister.add(variable, entry.name);
  }
}

}  // namespace

std::vector<Table> open_mat(const std::string& path, const ReadOptions& options) {
  last_complaint().clear();
  // The message is const from libmatio 1.5.27 on.
  Mat_LogInitFunc("manywing", [](int level, auto* message) {
    const bool is_about_object = std::string_view(message).ends_with("is not a supported class");
    if (level <= MATIO_LOG_LEVEL_WARNING && !is_about_object) last_complaint() = message;
  });
  const std::unique_ptr<mat_t, int (*)(mat_t*)> file(Mat_Open(path.c_str(), MAT_ACC_RDONLY), Mat_Close);
  if (!file) refuse("{} is not a MATLAB file. In Octave, save it with -v7.", path);
  Lister lister(path, options);
  if (Mat_GetVersion(file.get()) == MAT_FT_MAT5) {
    add_listed(file.get(), path, lister);
  } else {
    while (const Variable variable{Mat_VarReadNext(file.get()), Mat_VarFree}) {
      if (last_complaint().empty() && variable->name != nullptr) lister.add(variable, variable->name);
    }
  }
  if (!last_complaint().empty()) refuse("Cannot read {}: {}.", path, last_complaint());
  if (lister.tables.empty()) refuse("{} holds no matrix.", path);
  return std::move(lister.tables);
}

}  // namespace manywing

#else

namespace manywing {

std::vector<Table> open_mat(const std::string& path, const ReadOptions& /*options*/) {
  refuse("Cannot read {}: this manywing was built without libmatio. Install it and build again.", path);
}

}  // namespace manywing

#endif
