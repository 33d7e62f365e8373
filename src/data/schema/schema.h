#pragma once

#include "config/settings.h"
#include "data/schema/ranges.h"
#include "data/schema/text_coding.h"
#include "data/schema/transforms.h"
#include "data/sources/dataset.h"

namespace manywing {

/// The class number of a missing cell.
inline constexpr std::int64_t kMissingClass = std::numeric_limits<std::int64_t>::min();

/// What is known of the batches whose effect is taken out of a view, after its transforms.
struct BatchEffects {
  std::string array;  ///< that has each row's batch; empty if the view is not corrected
  Words names{};      ///< of the batches that training saw, sorted
  Arrays statistics{};
};

/// How one array of a data file becomes the rows that a model sees. It is settled on the training rows and stored
/// with the model, so that every later file is read the same way.
struct Encoding {
  std::string key;  ///< the table that asked for it, such as "views.bow"
  std::string array;
  std::string mask;         ///< empty if none
  bool reads_array = true;  ///< that of a task which learns from the views does not, and has no columns
  Domain domain = Domain::kReal;
  bool is_ordered = false;  ///< whether the order of its classes means something
  std::vector<Transform> transforms;
  Missing missing = Missing::kError;
  Words exclude;
  size_t most_words = 0;  ///< 0 unless the array is free text

  /// Of the array's columns that are read, if it had any. Later data is matched to them by name.
  Words headings;
  Words synonyms;       ///< of those columns, such as the ids of genes, if they had any
  bool unpacks = true;  ///< whether netCDF's scaling and valid ranges apply, as they do from format version 5 on
  TextCoding text;
  Words vocabulary;    ///< of free text or of tags, sorted. Each is a column
  size_t columns = 0;  ///< that are read
  /// The columns that get a mark where they are missing, rising. The marks follow the transformed columns.
  std::vector<std::int64_t> marked;
  /// For an array of class numbers: those of each column, rising. The model sees them one-hot, side by side.
  std::vector<std::vector<std::int64_t>> classes;
  /// If the file has text in place of class numbers: that of each column, sorted. A class's number is its place here.
  std::vector<std::vector<std::string>> class_texts;
  std::vector<std::string> names;  ///< of the model's columns, if the file had them
  /// What is subtracted from each column as it is read, if any has an offset.
  std::vector<double> offsets;
  Ranges ranges;  ///< of a view that holds amounts
  BatchEffects batches;

  /// Not stored. The array is not read, and every row is absent.
  bool is_withheld = false;

  /// Whether its columns are made from free text, tags or dates, and so are not the array's.
  bool is_coded_text() const { return text.kind != TextCoding::Kind::kNone; }
  /// One that reads the cells of such an array as the file has them.
  Encoding as_written() const;
  bool allows_gaps() const { return missing != Missing::kError; }
  bool may_lack_rows() const { return !mask.empty() || allows_gaps(); }
  /// The only step of a view whose type has a coding. Otherwise null.
  const Transform* coding() const {
    return transforms.empty() || transforms[0].type->coding == nullptr ? nullptr : transforms.data();
  }
  /// What that has learnt. Null without one.
  const Arrays* coding_statistics() const { return coding() == nullptr ? nullptr : &coding()->statistics; }
  /// The widths of the one-hot groups; the number of units of a coding; for any other array, its whole width.
  std::vector<size_t> groups() const;
  /// Before the transforms, and after them.
  size_t read_width() const;
  size_t width() const;
  /// `names`, or else each column's class or number.
  std::vector<std::string> column_names() const;
  /// What the file's values must be, for the transforms to give values in `domain`.
  Domain file_domain() const;
  bool holds_labels() const;
  /// Whether it reads numbers of any size, whose size matters.
  bool holds_amounts() const;
  bool keeps_zeros() const;
  double offset(size_t column) const { return offsets.empty() ? 0 : offsets[column]; }
  /// For a message: the name of a column that is read, or else its number.
  std::string shown_column(size_t column) const;
  bool is_projected() const { return std::ranges::any_of(transforms, &Transform::columns); }
  /// Whether both give the same rows.
  bool reads_like(const Encoding& other) const;
};

/// The part of an encoding that settings decide. Refuses transforms that cannot lead to `domain`.
Encoding plan_encoding(const std::string& key, const ArraySettings& settings, const std::string& type_name,
                       Domain domain, const std::string& coding = "");

/// Gives the encoding of a view the text coding that its type asks for, if any.
void plan_text_coding(const ViewSettings& view, Encoding& encoding);

/// A network has no units that expect counts or flags, so it takes whatever a transform makes of them.
Encoding plan_view(const ViewSettings& view, bool is_network);

/// Fills in the columns, classes and names from the file. Classes are gathered from all rows of all `splits`, and words
/// from the rows that the first selects.
void survey(Encoding& encoding, const std::vector<Split>& splits);

/// The encoding of the labels that decide relevance between the rows of `splits`.
Encoding relevance_encoding(const std::string& array, const std::vector<Split>& splits);

/// Model files store these numbers.
enum class RowUse : std::uint8_t { kTraining, kValidation, kTest };

inline constexpr std::uint8_t kNoFold = 255;

/// What a model knows of its data: how to read each view and each task's target, and what it was trained on.
struct Schema {
  /// As far as the settings decide it.
  explicit Schema(const Settings& settings);

  std::vector<Encoding> views;  ///< in the order of the settings
  std::vector<Encoding> tasks;
  /// Of the arrays that it was trained on, by their path and use.
  std::map<std::string, std::uint64_t> fingerprints;
  std::string id_heading;  ///< the name of the column that the training rows' ids came from, if known
  /// Of each row that it drew from. Empty where the seed alone decides that, as it did before format version 5.
  std::vector<RowUse> row_uses;
  /// For each of the same rows, the member that validates on it and does not learn from it, or kNoFold. Empty unless
  /// members have folds.
  std::vector<std::uint8_t> row_folds;
  /// Hashes of a sample of the training rows, if test rows were drawn from the same data.
  std::vector<std::int64_t> row_marks;

  /// The first that is read.
  const Encoding& first_view() const { return *std::ranges::find(views, false, &Encoding::is_withheld); }
  /// The views as the baselines take them: up to any whitening, which often harms a search by itself, and with
  /// their batch effects.
  std::vector<Encoding> unwhitened_views() const;
};

}  // namespace manywing
