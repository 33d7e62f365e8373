#pragma once

#include "data/encoding.h"

namespace manywing {

/// What a model knows of its data: how to read each view and each task's target, and what it was trained on.
/// FieldReader matches each encoding to the array of a data set.
struct Schema {
  /// As far as the settings decide it.
  explicit Schema(const Settings& settings);

  std::vector<Encoding> views;  ///< in the order of the settings
  std::vector<Encoding> tasks;
  /// Of the arrays that it was trained on, by their path and use.
  std::map<std::string, std::uint64_t> fingerprints;

  /// The first that is read.
  const Encoding& first_view() const { return *std::ranges::find(views, false, &Encoding::is_withheld); }
};

}  // namespace manywing
