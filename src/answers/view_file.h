#pragma once

#include "data/schema/decoder.h"
#include "parallel/shared_work.h"
#include "storage/hdf5_file.h"

namespace manywing {

/// Some rows of some views, as a data file would hold them. They are made a block at a time.
class ViewRows {
 public:
  struct Output {
    size_t view;
    std::string name;
    Decoder decoder;
  };
  /// Gets the number of a block's first row, and its cells for each output.
  using Visit = std::function<void(size_t, const std::vector<Cells>&)>;

  virtual ~ViewRows() = default;

  virtual size_t rows() const = 0;
  /// The rows of a data set that they go with, if any.
  virtual const std::optional<Split>& given() const = 0;
  virtual const std::vector<Output>& outputs() const = 0;
  /// On the root, `visit` gets the blocks in order.
  virtual void run(const SharedWork& work, const Visit& visit) const = 0;
};

/// How one kind of such rows is stored.
struct ViewFile {
  Format format;
  std::string_view id_heading;  ///< with which a table starts
  Stored numbers;

  bool is_kind_of(const fs::path& path) const { return has_format(path, format) || file_starts_with(path, id_heading); }
  /// Writes /<view> for each output, or a table if the name ends in .csv or .tsv. The root writes.
  void write(const ViewRows& rows, const SharedWork& work, const fs::path& out) const;
};

inline constexpr ViewFile kSamples{{"manywing-samples", 1}, "sample:id", Stored::kFloat32};
/// In float64, which holds the known cells of any file.
inline constexpr ViewFile kFilledViews{{"manywing-imputed", 1}, "imputed:id", Stored::kFloat64};

extern const FileKind kSampleFile;
extern const FileKind kFilledViewsFile;

}  // namespace manywing
