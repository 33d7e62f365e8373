#pragma once

#include "advice/profile.h"
#include "core/tags.h"

namespace manywing {

/// Follows the known cells of an array of text.
class TextScan {
 public:
  void add(const std::string& cell);

  /// Counted up to one more than the limit of classes.
  size_t distinct() const { return counts_.size(); }
  /// Whether they could be the names of classes.
  bool repeat() const;
  /// Dates, tags, free text, classes or unusable. Only an array of one column holds dates or tags.
  ArrayProfile::Kind kind(size_t columns) const;
  /// Why they are unusable.
  std::string problem() const;

 private:
  bool are_dates() const;

  TextCounts counts_;
  size_t cells_ = 0;
  size_t blanks_ = 0;
};

}  // namespace manywing
