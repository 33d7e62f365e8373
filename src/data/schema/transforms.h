#pragma once

#include <mutex>

#include "core/lazy.h"
#include "data/batches/shard_rows.h"
#include "data/schema/codings.h"
#include "data/schema/projections.h"
#include "parallel/collective.h"

namespace manywing {

/// One step on the way from a file's values to a model's.
struct TransformType {
  enum class Effect { kKeepsSign, kMakesSigned, kMakesBinary, kProjects, kCodes };

  std::string_view name;
  Effect effect;
  bool needs_nonnegative;
  /// The arrays [1 x columns] that it learns from the training rows. Null if none.
  Arrays (*fit)(const Scan& local, Collective& collective);
  /// Changes the stored values of one row, whose columns are `indices` if it is sparse. Only a kMakesSigned step may
  /// move zeros, and it gets dense rows.
  void (*apply)(std::span<float> values, std::span<const std::uint32_t> indices, size_t columns,
                const Arrays& statistics);
  /// Takes a dense row back. Null if the step loses too much for that.
  void (*undo)(std::span<float> values, const Arrays& statistics) = nullptr;
  /// In place of those three, for kProjects.
  const Projection* projection = nullptr;
  /// The same for kCodes.
  const UnitCoding* coding = nullptr;
};

/// The projectors of one step, for callers with so few rows that preparing one would take longer than using it. Any
/// thread may ask. A copy starts empty, because a projector points into the statistics that it came from.
class KeptProjectors {
 public:
  KeptProjectors() = default;
  KeptProjectors(const KeptProjectors& /*other*/) {}
  KeptProjectors& operator=(const KeptProjectors& /*other*/) {
    projectors_ = {};
    return *this;
  }

  const Projector& get(const Projection& projection, const Arrays& statistics, bool for_sparse_rows) const;

 private:
  mutable std::mutex mutex_;
  mutable std::array<Projector, 2> projectors_;
};

struct Transform {
  const TransformType* type;
  Arrays statistics;
  size_t columns = 0;  ///< that a projection gives
  KeptProjectors kept{};

  size_t width_after(size_t inputs) const {
    if (type->coding != nullptr) return inputs / type->coding->columns * type->coding->suffixes.size();
    return columns > 0 ? columns : inputs;
  }
};

/// Applies some steps to one block of rows after another, all dense or all sparse. The steps must outlive it.
class Transformer {
 public:
  explicit Transformer(std::span<const Transform> steps) : steps_(steps), projectors_(steps.size()) {}
  void apply(OwnedInput& field) const;

 private:
  const Projector& projector(size_t step, const RowStore& rows) const;

  std::span<const Transform> steps_;
  std::vector<Lazy<Projector>> projectors_;
};

/// From a name such as "sqrt" or "pca:12". `key` is the setting that gave it.
Transform plan_transform(const std::string& name, const std::string& key);

/// From the name that a type of view gives it.
Transform plan_coding(const std::string& name);

/// Whether every step can be undone, column by column.
bool has_way_back(std::span<const Transform> steps);
/// Takes dense rows back through such steps, to the file's units.
void restore_units(std::span<const Transform> steps, Window values);

/// The largest magnitude that `standardize` gives.
inline constexpr float kMostDeviations = 1e6;

/// About the most rows that a projection is fitted on.
inline constexpr double kProjectionRows = 20'000;

/// Fits a projection on the root, from a sample of all ranks' present rows, and gives every rank the result.
/// `numbers` are the local rows' numbers in a file of `file_rows`; the sample depends on nothing else.
Arrays fit_projection(const Transform& step, const Scan& local, std::span<const std::uint32_t> numbers,
                      size_t file_rows, Collective& collective);

}  // namespace manywing
