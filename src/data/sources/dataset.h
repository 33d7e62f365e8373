#pragma once

#include <functional>
#include <optional>

#include "data/sources/array_source.h"

namespace manywing {

class Split;

/// An array's name with the split's name in place of each "{split}".
std::string for_split(std::string array, const std::string& split);

/// Arrays with a row for each object, in splits or not. An array is named by "[FILE:]PATH[[COLUMN]]", as
/// docs/model-format.md describes. Copies share the source, which stays open while any of them lives.
class Dataset {
 public:
  explicit Dataset(std::shared_ptr<const ArraySource> source) : source_(std::move(source)) {}
  static Dataset open(const std::filesystem::path& file);

  const ArraySource& source() const { return *source_; }
  /// The same data with an array that every split must have, such as a model's first view. Its rows are the split's.
  Dataset anchored_at(std::string array) const;
  /// What serves for an array: another one, or what `open` makes of that and others for a split.
  struct StandIn {
    std::string array;
    std::function<std::shared_ptr<const Array>(const std::string&)> open = {};
  };
  using StandIns = std::map<std::string, StandIn>;
  /// The same data, with these in place of the arrays of their names.
  Dataset with_stand_ins(StandIns stand_ins) const;

  /// An empty group is no split.
  bool has(const std::string& split) const;
  bool has_array(const std::string& split, const std::string& array) const;
  bool has_anchor(const std::string& split) const { return has_array(split, anchor_); }
  /// Whether an array is at the top, or in any of the usual splits.
  bool has_anywhere(const std::string& array) const;
  /// Whether the arrays are in groups such as /train, rather than at the top.
  bool has_splits() const;
  /// A split as it is stored. Data without splits is taken whole, under the name of any usual split or "all".
  Split split(const std::string& name) const;
  /// The file that has an array's rows of this split, or would have them.
  std::filesystem::path file_of(const std::string& split, const std::string& array) const;

 private:
  friend class Split;
  const std::string& stand_in(const std::string& array) const;
  bool is_made(const std::string& array) const { return stand_ins_->contains(array) && stand_ins_->at(array).open; }
  /// The source that has an array, and its full path there.
  std::pair<const ArraySource*, std::string> locate(const std::string& split, std::string array) const;
  std::shared_ptr<const Array> open_array(const std::string& split, const std::string& array) const;
  Words names(const std::string& split, const std::string& array) const;
  Words headings(const std::string& split, const std::string& array) const;
  Words synonyms(const std::string& split, const std::string& array) const;
  /// For "PATH[COLUMN]", unless an array has that very name: those two.
  std::optional<std::pair<std::string, std::string>> array_and_column(const std::string& split,
                                                                      const std::string& array) const;

  using Sources = std::map<std::filesystem::path, std::shared_ptr<const ArraySource>>;
  std::shared_ptr<const ArraySource> source_;
  std::shared_ptr<Sources> other_files_ = std::make_shared<Sources>();
  std::string anchor_;
  std::shared_ptr<const StandIns> stand_ins_ = std::make_shared<StandIns>();
};

/// The arrays of one split, or some of their rows.
class Split {
 public:
  /// `name` is "all" for the arrays at the top.
  Split(Dataset data, std::string name);

  const std::string& name() const { return name_; }
  const ArraySource& source() const { return data_.source(); }
  /// Such as "data.h5:/train".
  std::string where() const { return source().name() + (name_ == "all" ? ":/" : ":/" + name_); }

  bool has(const std::string& array) const { return data_.has_array(name_, array); }
  /// Refuses an array that has not a row for each object.
  std::shared_ptr<const Array> open(const std::string& array) const;
  /// The column or class names of an array, if the data has them.
  Words names(const std::string& array) const { return data_.names(name_, array); }
  /// The name of each of an array's columns, or none.
  Words headings(const std::string& array) const { return data_.headings(name_, array); }
  /// A second name for each of them, such as a gene's id, or none.
  Words synonyms(const std::string& array) const { return data_.synonyms(name_, array); }
  /// Of the selected rows, as text. Their numbers in the file, if it has no `ids`.
  Words ids() const;
  /// How many to ask for at a time, where all would be too many.
  static constexpr size_t kIdBlock = 1 << 14;

  size_t file_rows() const { return file_rows_; }
  /// The selected rows, which are all of them unless this came from `select`.
  size_t rows() const { return selection_ ? selection_->size() : file_rows_; }
  size_t file_row(size_t index) const { return selection_ ? (*selection_)[index] : index; }
  /// The rows at these rising indices among the selected rows.
  Split select(const std::vector<std::uint32_t>& indices) const;
  /// `count` of the selected rows, from the index `first` on.
  Split slice(size_t first, size_t count) const;
  /// All rows again.
  Split whole() const;

  /// Whether these are training rows, of which each is to be answered by the member that has not learnt from it.
  bool is_out_of_fold = false;

 private:
  Dataset data_;
  std::string name_;
  std::string anchor_where_;
  size_t file_rows_;
  std::shared_ptr<const std::vector<std::uint32_t>> selection_;  ///< null for all rows
};

}  // namespace manywing
