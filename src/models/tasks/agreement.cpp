#include "kernels/activations.h"
#include "kernels/sort.h"
#include "kernels/vectors.h"
#include "models/tasks/task.h"

namespace manywing {
namespace {

constexpr size_t kParts = 2;

class Dealer final : public RowSplitter {
 public:
  Dealer(std::span<const size_t> view_widths, std::vector<float> view_lengths, size_t most_rows)
      : view_lengths_(std::move(view_lengths)),
        present_(kParts * view_widths.size(), most_rows),
        draws_(view_widths.size()),
        likeness_(most_rows, likeness_columns(view_widths)) {}

  static size_t likeness_columns(std::span<const size_t> view_widths) {
    size_t total = view_widths.size();
    for (const size_t width : view_widths) total += std::min(width, kMostColumns);
    return total;
  }

  /// Deals each row's views at random into two parts, neither of them empty. A row with one view has it in both.
  /// So do some of the others with all of theirs, or else the model would lose all that only one view knows.
  void keep_part(size_t part, Noise noise, std::span<Input> views) override;
  /// The likeness, which tells which rows are alike: each view, scaled so that its squared length is its weight, and
  /// then those lengths. An absent view has zeros.
  ConstWindow target_of(std::span<const Input> views) override;

 private:
  /// A wider view is folded into so many columns, with random signs. That keeps its cosines to about 0.03.
  static constexpr size_t kMostColumns = 1024;

  std::vector<float> view_lengths_;
  Matrix present_;  ///< [views x rows] for each part
  std::vector<std::pair<float, size_t>> draws_;
  Matrix likeness_;
};

void Dealer::keep_part(size_t part, Noise noise, std::span<Input> views) {
  constexpr float kWholeShare = 0.3F;
  const size_t rows = noise.rows.size();
  const Window present = present_.window().slice_rows(part * views.size(), views.size());
  fill(present, 0);
  for (size_t r = 0; r < rows; ++r) {
    draws_.clear();
    for (size_t v = 0; v < views.size(); ++v) {
      if (views[v].has(r)) draws_.emplace_back(noise.key.uniform(noise.rows[r], v), v);
    }
    std::ranges::sort(draws_);
    const float cuts = static_cast<float>(draws_.size()) - 1;
    const size_t cut = 1 + static_cast<size_t>(std::max(0.0F, noise.key.uniform(noise.rows[r], views.size()) * cuts));
    const bool stays_whole = draws_.size() == 1 || noise.key.uniform(noise.rows[r], views.size() + 1) < kWholeShare;
    for (size_t i = 0; i < draws_.size(); ++i) {
      if (stays_whole || (i < cut) == (part == 0)) present(draws_[i].second, r) = 1;
    }
  }
  for (size_t v = 0; v < views.size(); ++v) views[v].present = present.row(v).first(rows);
}

ConstWindow Dealer::target_of(std::span<const Input> views) {
  const Window all = likeness_.top(views.front().values.rows());
  const Window present = all.slice_columns(all.columns - views.size(), views.size());
  fill(all, 0);
  for (size_t v = 0, first = 0; v < views.size(); ++v) {
    const Rows& values = views[v].values;
    const Window own = all.slice_columns(first, std::min(values.columns(), kMostColumns));
    const float length = view_lengths_[v];
    for (size_t r = 0; r < all.rows; ++r) {
      if (!views[v].has(r)) continue;
      if (values.columns() == own.columns) {
        values.copy_row(r, own.row(r));
      } else {
        values.for_each_nonzero(r, [&](size_t column, float value) {
          const std::uint64_t hash = mix(column + 1);
          own(r, hash / 2 % kMostColumns) += hash % 2 == 0 ? value : -value;
        });
      }
      normalize(own.row(r));
      scale(own.row(r), length);
      present(r, v) = length;
    }
    first += own.columns;
  }
  return all;
}

/// The root of each view's weight in the likeness. The least is at least 1.
std::vector<float> view_lengths_of(const TaskSetup& setup) {
  // A narrower view weighs less, because its cosines are large by chance, and would choose the neighbours alone.
  constexpr size_t kColumnsForFullWeight = 10;
  std::vector<float> lengths;
  for (const size_t width : setup.view_widths)
    lengths.push_back(static_cast<float>(std::min(width, kColumnsForFullWeight)));
  if (setup.view_weights.empty()) return lengths;
  // The root of a view's own weight, since the network is there to find what even a weak view shares with the others.
  for (size_t v = 0; v < lengths.size(); ++v)
    lengths[v] *= static_cast<float>(std::pow(setup.view_weights[v].second, 0.25));
  scale(lengths, 1 / std::ranges::min(lengths));
  return lengths;
}

/// Asks each part of a row to choose among the other parts of all rows in the batch, by the softmax of their cosines.
/// It should choose its own row, or else one of those whose views are most alike. A row's loss is the KL divergence
/// from that wish, as the mean of its two parts. Rows without any view take no part.
class AgreementLoss final : public Task {
 public:
  explicit AgreementLoss(const TaskSetup& setup)
      : weight_(static_cast<float>(setup.settings.weight) / kParts),
        sharpness_(static_cast<float>(1 / setup.settings.temperature)),
        dimensions_(setup.dimensions),
        view_widths_(setup.view_widths),
        view_lengths_(view_lengths_of(setup)),
        share_(setup.batch.share),
        multiplier_(setup.compute.multiplier),
        first_(setup.batch.rows_before),
        most_rows_(setup.compute.most_rows),
        all_rows_(first_ + most_rows_ + setup.batch.rows_after),
        units_(all_rows_, kParts * dimensions_ + Dealer::likeness_columns(setup.view_widths) + 1),
        choices_(all_rows_, kParts + 2 * kWishes),
        logits_{Matrix(most_rows_, all_rows_), Matrix(most_rows_, all_rows_)},
        lengths_(most_rows_, kParts),
        scratch_(all_rows_),
        slope_(most_rows_, dimensions_) {
    nearest_.reserve(all_rows_);
  }

  void add_loss(ConstWindow embedding, const Input& target, ExactSum& loss) override;
  /// The gradient is that of all ranks' losses with respect to this rank's rows.
  void backward(ConstWindow embedding, GradientSum& gradient, Window embedding_gradient) override;
  bool compares_rows() const override { return true; }
  std::unique_ptr<RowSplitter> splitter(size_t most_rows) const override {
    return std::make_unique<Dealer>(view_widths_, view_lengths_, most_rows);
  }

 private:
  static constexpr size_t kNeighbours = 16;
  static constexpr size_t kWishes = kNeighbours + 1;
  static constexpr float kOwnShare = 0.4F;

  Window units_of(size_t part) { return units_.window().slice_columns(part * dimensions_, dimensions_); }
  Window likeness() {
    return units_.window().slice_columns(kParts * dimensions_, units_.columns() - kParts * dimensions_ - 1);
  }
  float& takes_part(size_t row) { return units_.row(row).back(); }
  Window log_totals() { return choices_.window().slice_columns(0, kParts); }
  /// The rows that each row should choose, and the share of each.
  Window wished_rows() { return choices_.window().slice_columns(kParts, kWishes); }
  Window wished_shares() { return choices_.window().slice_columns(kParts + kWishes, kWishes); }

  void share_rows(ConstWindow embedding, const Input& target, ExactSum& loss);
  void find_neighbours();
  void wish_for(size_t row, std::span<const Match> neighbours);
  /// Turns a part's logits into the gradient at them, of the choices in both directions.
  void to_pulls(size_t part);

  float weight_;
  float sharpness_;  ///< 1 / temperature
  size_t dimensions_;
  std::vector<size_t> view_widths_;
  std::vector<float> view_lengths_;
  std::function<void(Matrix&)> share_;
  Multiplier multiplier_;
  size_t first_;
  size_t most_rows_;
  size_t all_rows_;
  size_t rows_ = 0;

  /// For each row of the batch: its parts' embeddings at unit length, its likeness, and whether it takes part.
  Matrix units_;
  /// For each row of the batch: the log of each part's softmax total, and its wishes.
  Matrix choices_;
  std::array<Matrix, kParts> logits_;  ///< [own rows x all rows]
  Matrix lengths_;
  std::vector<float> scratch_;
  std::vector<Match> nearest_;
  Matrix slope_;
};

void AgreementLoss::share_rows(ConstWindow embedding, const Input& target, ExactSum& loss) {
  fill(units_.window().slice_rows(first_, most_rows_), 0);
  for (size_t r = 0; r < rows_; ++r) {
    for (size_t part = 0; part < kParts; ++part) {
      const auto own = embedding.row(r).subspan(part * dimensions_, dimensions_);
      lengths_(r, part) = static_cast<float>(std::sqrt(precise_dot(own, own)));
      if (!std::isfinite(lengths_(r, part))) loss.add(lengths_(r, part));
      if (std::isnormal(lengths_(r, part))) affine(own, 1 / lengths_(r, part), 0, units_of(part).row(first_ + r));
    }
    if (all_within(target.values.values(r), 0) || !std::isnormal(lengths_(r, 0)) || !std::isnormal(lengths_(r, 1)))
      continue;
    target.values.copy_row(r, likeness().row(first_ + r));
    takes_part(first_ + r) = 1;
  }
  share_(units_);
}

void AgreementLoss::find_neighbours() {
  // Equals are taken from the row's own place on, or else the first rows of the batch would be everyone's neighbours.
  const float tie_break = 1e-5F / static_cast<float>(all_rows_);
  const ConstWindow values = likeness().slice_columns(0, likeness().columns - view_widths_.size());
  const ConstWindow present = likeness().slice_columns(values.columns, view_widths_.size());
  const Window cosines = logits_[0].top(rows_);
  const Window shared_views = logits_[1].top(rows_);
  multiplier_.multiply_transposed(values.slice_rows(first_, rows_), values, cosines);
  multiplier_.multiply_transposed(present.slice_rows(first_, rows_), present, shared_views);
  fill(choices_.window().slice_rows(first_, most_rows_), 0);
  for (size_t r = 0, row = first_; r < rows_; ++r, ++row) {
    if (takes_part(row) == 0) continue;
    for (size_t other = 0; other < all_rows_; ++other) {
      const auto distance = static_cast<float>(other > row ? other - row : other + all_rows_ - row);
      scratch_[other] = cosines(r, other) / std::max(1.0F, shared_views(r, other)) - tie_break * distance;
    }
    scratch_[row] = 0;
    top_k(scratch_, kNeighbours, nearest_);
    std::erase_if(nearest_, [](Match match) { return match.score <= 0; });
    wish_for(row, nearest_);
  }
}

/// The neighbour in place n gets a share in proportion to 1 / n. That suits many small groups, and a few large ones.
void AgreementLoss::wish_for(size_t row, std::span<const Match> neighbours) {
  const auto shares = wished_shares().row(row);
  for (size_t place = 1; place <= neighbours.size(); ++place) {
    wished_rows()(row, place) = static_cast<float>(neighbours[place - 1].index);
    shares[place] = 1 / static_cast<float>(place);
  }
  if (!neighbours.empty()) scale(shares, (1 - kOwnShare) / sum(shares));
  wished_rows()(row, 0) = static_cast<float>(row);
  shares[0] = neighbours.empty() ? 1 : kOwnShare;
}

void AgreementLoss::add_loss(ConstWindow embedding, const Input& target, ExactSum& loss) {
  // So far below any real logit that it counts for nothing.
  const float never = -sharpness_ - 50;
  rows_ = embedding.rows;
  share_rows(embedding, target, loss);
  find_neighbours();
  for (size_t part = 0; part < kParts; ++part) {
    const Window logits = logits_.at(part).top(rows_);
    multiplier_.multiply_transposed(units_of(part).slice_rows(first_, rows_), units_of(1 - part), logits);
    for (size_t r = 0, row = first_; r < rows_; ++r, ++row) {
      for (size_t other = 0; other < all_rows_; ++other)
        logits(r, other) = takes_part(other) == 0 ? never : sharpness_ * logits(r, other);
      std::ranges::copy(logits.row(r), scratch_.begin());
      const double log_total = softmax(scratch_);
      log_totals()(row, part) = static_cast<float>(log_total);
      for (size_t i = 0; i < kWishes && wished_shares()(row, i) > 0; ++i) {
        const double share = wished_shares()(row, i);
        loss.add(weight_ * share *
                 (std::log(share) - logits(r, static_cast<size_t>(wished_rows()(row, i))) + log_total));
      }
    }
  }
}

void AgreementLoss::to_pulls(size_t part) {
  const Window pulls = logits_.at(part).top(rows_);
  for (size_t r = 0; r < rows_; ++r) {
    affine(pulls.row(r), 1, -log_totals()(first_ + r, part), scratch_);
    for (size_t other = 0; other < all_rows_; ++other) pulls(r, other) -= log_totals()(other, 1 - part);
    exponentiate(scratch_);
    exponentiate(pulls.row(r));
    for (size_t other = 0; other < all_rows_; ++other)
      pulls(r, other) = takes_part(other) == 0 ? 0 : pulls(r, other) + scratch_[other];
  }
  const auto is_own = [&](size_t row) { return row >= first_ && row < first_ + rows_; };
  for (size_t row = 0; row < all_rows_; ++row) {
    for (size_t i = 0; i < kWishes && wished_shares()(row, i) > 0; ++i) {
      const auto wished = static_cast<size_t>(wished_rows()(row, i));
      if (is_own(row)) pulls(row - first_, wished) -= wished_shares()(row, i);
      if (is_own(wished)) pulls(wished - first_, row) -= wished_shares()(row, i);
    }
  }
}

void AgreementLoss::backward(ConstWindow /*embedding*/, GradientSum& /*gradient*/, Window embedding_gradient) {
  // With the other rows' totals and wishes, a rank can tell how they choose its own rows.
  share_(choices_);
  for (size_t part = 0; part < kParts; ++part) {
    to_pulls(part);
    multiplier_.multiply(logits_.at(part).top(rows_), units_of(1 - part), slope_.top(rows_));
    const Window result = embedding_gradient.slice_columns(part * dimensions_, dimensions_);
    for (size_t r = 0; r < rows_; ++r) {
      if (takes_part(first_ + r) == 0) continue;
      add_through_unit_length(slope_.row(r), units_of(part).row(first_ + r), weight_ * sharpness_ / lengths_(r, part),
                              result.row(r));
    }
  }
}

}  // namespace

std::unique_ptr<Task> make_agreement(const TaskSetup& setup) { return std::make_unique<AgreementLoss>(setup); }

}  // namespace manywing
