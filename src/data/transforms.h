#pragma once

#include <string_view>
#include <vector>

#include "core/collective.h"
#include "core/rows.h"

namespace manywing {

/// One step on the way from a file's values to a model's.
struct TransformType {
  enum class Effect { kKeepsSign, kMakesSigned, kMakesBinary };

  std::string_view name;
  Effect effect;
  bool needs_nonnegative;
  /// The arrays [1 x columns] that it learns from the training rows. Null if none.
  Arrays (*fit)(const Input& local, Collective& collective);
  /// Changes the stored values of one row. Only a kMakesSigned step may move zeros, and it gets dense rows.
  void (*apply)(std::span<float> values, size_t columns, const Arrays& statistics);
};

/// `key` is the setting that gave the name.
const TransformType& find_transform(std::string_view name, std::string_view key);

struct Transform {
  const TransformType* type;
  Arrays statistics;

  void apply(Field& field) const;
};

/// Turns standardised predictions back into the file's units, if `standardize` is all that `steps` do.
void restore_units(const std::vector<Transform>& steps, View values);

}  // namespace manywing
