#pragma once

#include <memory>

#include "config/settings.h"
#include "generative/two_layers.h"

namespace manywing {

/// How to run a generator's chains.
struct Chaining {
  size_t steps;
  /// Whether to end with the views' means given the hidden units, in place of a draw from those.
  bool gives_means;
  Noise noise;
};

/// Draws views from a model. Several threads may do so at once.
class Generator {
 public:
  virtual ~Generator() = default;

  /// `evidence` has an entry for each view, and so has the result. A view that the generator does not cover has no rows
  /// there. Where a view is given, the result is a fresh draw of it.
  virtual std::vector<Matrix> draw(std::span<const Evidence> evidence, const Chaining& how) const = 0;
};

/// A trained model, with the widths of each view's softmax groups. The generators point into it.
struct GeneratorSource {
  const Settings& settings;
  const Parameters& parameters;
  std::vector<std::vector<size_t>> groups;
};

/// The first RBM of one view.
std::unique_ptr<Generator> rbm_generator(const GeneratorSource& source, size_t view);
/// The DBN up to this joint layer. Views can be given only if that is the first, because they do not touch any other.
std::unique_ptr<Generator> dbn_generator(const GeneratorSource& source, size_t top);
std::unique_ptr<Generator> harmonium_generator(const GeneratorSource& source);

}  // namespace manywing
