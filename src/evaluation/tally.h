#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "core/domain.h"
#include "core/figures.h"

namespace manywing {

/// The share of the rows whose class has the highest score.
struct Accuracy {
  std::array<std::int64_t, 2> counts{};  ///< of the right rows and of all; ranks may sum them

  /// `target` is one-hot, or zeros for a class that training never saw.
  void add(std::span<const float> scores, std::span<const float> target);
  bool has_rows() const { return counts[1] > 0; }
  double value() const { return static_cast<double>(counts[0]) / static_cast<double>(counts[1]); }
};

/// The usual metrics of one kind of outcome, gathered a row at a time. docs/method.md defines them.
class Tally {
 public:
  virtual ~Tally() = default;

  /// `prediction` is what `decide` made of `scores`. A value or a flag whose target is NaN does not count.
  virtual void add(std::span<const float> scores, std::span<const float> prediction, std::span<const float> target) = 0;
  /// Empty if no row was added.
  virtual Figures figures() const = 0;

  struct Label {
    double f1;
    double positives;
  };
  /// Empty unless the outcome is labels.
  virtual std::vector<Label> by_label() const { return {}; }
};

struct TallyKind {
  Outcome outcome;
  std::size_t columns;
  bool are_ordered = false;   ///< classes that are, are also measured by how far a prediction misses
  bool has_sigmoids = false;  ///< whether each label of a set has a probability of its own
};

std::unique_ptr<Tally> make_tally(const TallyKind& kind);

}  // namespace manywing
