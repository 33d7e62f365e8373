#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "core/errors.h"

namespace manywing {

enum class NuswideEdition { kFull, kLite };

/// The files of one array: those of Train and Test, or else the one that has all images in an order of its own.
struct NuswideFiles {
  std::vector<std::filesystem::path> paths;

  bool empty() const { return paths.empty(); }
  bool is_split() const { return paths.size() == 2; }
};

/// Finds the files of a NUS-WIDE download by their names, in any letter case and at any depth below some folders.
class NuswideTree {
 public:
  /// Without an `edition`, it is the full one unless only Lite has files.
  NuswideTree(const std::vector<std::filesystem::path>& folders, std::optional<NuswideEdition> edition);

  NuswideEdition edition() const { return edition_; }
  /// `stem` is as in the file names, such as "CM55".
  NuswideFiles features(const std::string& stem) const;
  NuswideFiles words() const;
  NuswideFiles tags() const;
  NuswideFiles labels(const std::string& concept_name) const;
  NuswideFiles image_lists() const;
  /// Refuses two files of this name that differ.
  std::optional<std::filesystem::path> find(const std::string& name) const;
  /// Those of Concepts81.txt; without it, those that have label files, in the same alphabetical order. Empty if there
  /// are no label files.
  std::vector<std::string> concepts() const;

 private:
  /// In `pattern`, {} stands for Train and Test.
  NuswideFiles either(const std::string& pattern, const std::string& unsplit = "") const;

  std::multimap<std::string, std::filesystem::path> files_;
  NuswideEdition edition_ = NuswideEdition::kFull;
};

}  // namespace manywing
