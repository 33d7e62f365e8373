#pragma once

#include <deque>

#include "kernels/cpu/sort.h"
#include "optimization/factors.h"
#include "optimization/reducer.h"

namespace manywing {

/// Sums the gradient of the weights that are updated sparsely, and only in the rows that a batch touches. Every rank is
/// sent the factors of all ranks, and each thread of a team sums a share of the rows, in the order of the batch.
class SparseUpdater {
 public:
  struct Setup {
    const Layout& layout;
    HostTeam& team;
    Collective* all_teams;  ///< null if a team learns from its own rows
    ThreadCrew& crew;
    const std::vector<std::span<float>>& runs;  ///< the weights and the optimiser's state, which a visit will need
    std::span<float> last_steps;                ///< for each sparse row, the step that last updated it, from 1
    size_t most_rows;                           ///< that any thread has of a batch
  };
  explicit SparseUpdater(const Setup& setup);

  /// The place for one thread's factors of a batch. It passes those of all other arrays on to `others`.
  GradientSum& open(size_t thread, GradientSum& others);

  using Visit = std::function<void(size_t array, size_t row, ConstWindow slope, size_t steps_since_last)>;
  /// Once all threads have given their factors: visits each row that has a gradient. `step` counts from 1.
  void visit_rows(size_t step, const Visit& visit);

 private:
  struct Term {
    float left;
    const float* right;
  };

  /// What one thread works with.
  struct Worker final : GradientSum {
    void add_products(ParameterRows target, const Rows& left, ConstWindow right) override;
    void add_rows(const Parameter& parameter, ConstWindow rows) override { others->add_rows(parameter, rows); }

    const Layout* layout = nullptr;
    GradientSum* others = nullptr;
    std::vector<size_t> calls;  ///< the array of each
    Floats words;               ///< their factors
    std::vector<Term> terms;
    std::vector<std::uint64_t> keys;  ///< of each term: its row in the upper half, and its index in the lower
    Sorter sorter;
    Floats slope;
  };

  void share_factors();
  void list_terms(size_t thread, size_t array);
  void visit_terms(Worker& worker, size_t array, size_t step, const Visit& visit) const;

  Setup setup_;
  std::vector<size_t> arrays_;  ///< that are updated sparsely
  std::deque<Worker> workers_;
  Floats own_words_;
  Floats all_words_;
  std::vector<Factors> factors_;  ///< thread by thread of all ranks, and within a thread call by call
};

}  // namespace manywing
