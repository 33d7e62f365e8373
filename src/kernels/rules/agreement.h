#pragma once

#include "kernels/cpu/sort.h"
#include "kernels/rules/neighbours.h"

// The rules of the task that asks two parts of a row to choose each other. "All rows" and `first` are as for the task
// of neighbours.
namespace manywing::rules {

/// Deals each row's views at random into two parts, neither of them empty. A row with one view has it in both.
/// So do some of the others with all of theirs, or else the model would lose all that only one view knows.
struct DealViews {
  size_t part;
  ConstWindow had;  ///< [rows x views]
  RowNoise noise;
  Window present;  ///< [views x rows]
  Window draws;
  BasicWindow<std::uint32_t> order;

  void list(auto& uses) { uses.reads(had).sends(noise.numbers).writes_all(present).scratch(draws).scratch(order); }

  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    constexpr float kWholeShare = 0.3F;
    ops.once([&] {
      size_t count = 0;
      for (std::uint32_t v = 0; v < had.columns; ++v) {
        present(v, r) = 0;
        if (had(r, v) == 0) continue;
        draws(r, v) = noise.uniform(r, v);
        order(r, count++) = v;
      }
      ops.sort_by(order.row(r).first(count), draws.row(r));
      const float cuts = static_cast<float>(count) - 1;
      const size_t cut = 1 + static_cast<size_t>(std::max(0.0F, noise.uniform(r, had.columns) * cuts));
      const bool stays_whole = count == 1 || noise.uniform(r, had.columns + 1) < kWholeShare;
      for (size_t i = 0; i < count; ++i) {
        if (stays_whole || (i < cut) == (part == 0)) present(order(r, i), r) = 1;
      }
    });
  }
};

/// One view's share of the likeness, which tells which rows are alike: the view scaled to `length`, and that length.
/// An absent view has zeros. A view that is wider than `values` is folded into them, with random signs.
struct ViewLikeness {
  Rows view;
  size_t view_columns;
  Presence presence;
  float length;
  Window values;
  Window lengths;

  void list(auto& uses) { uses.reads(view).reads(presence.marks).writes(values).writes(lengths); }

  /// That keeps a view's cosines to about 0.03.
  static constexpr size_t kMostColumns = 1024;

  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    const std::span<float> own = values.row(r);
    ops.set(lengths(r, 0), presence.has(r) ? length : 0);
    if (!presence.has(r)) return ops.fill(own, 0);
    if (view_columns == own.size()) {
      ops.copy_row(view, r, own);
    } else {
      ops.fill(own, 0);
      ops.once_for_each_nonzero(view, r, [&](size_t column, float value) {
        const std::uint64_t hash = mix(column + 1);
        own[hash / 2 % kMostColumns] += hash % 2 == 0 ? value : -value;
      });
    }
    ops.normalize_softly(own, 0);
    ops.affine(own, length, 0, own);
  }
};

/// Writes a row's two embeddings at unit length, and if it takes part, its likeness and a 1. These start as zeros.
struct JoinAgreement {
  ConstWindow embeddings;
  Rows likeness;
  Window joined;
  Window lengths;
  ExactSum* loss;

  void list(auto& uses) { uses.reads(embeddings).reads(likeness).writes(joined).writes(lengths).adds_to(loss); }

  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    const size_t dimensions = embeddings.columns / 2;
    bool takes_part = !ops.are_zeros(ops.stored(likeness, r));
    for (size_t part = 0; part < 2; ++part) {
      const std::span<const float> own = embeddings.row(r).subspan(part * dimensions, dimensions);
      const float length = checked_length(ops, own, *loss);
      ops.set(lengths(r, part), length);
      takes_part = takes_part && is_usable_length(length);
      if (is_usable_length(length))
        ops.affine(own, 1 / length, 0, joined.row(r).subspan(part * dimensions, dimensions));
    }
    if (!takes_part) return;
    ops.copy_row(likeness, r, joined.row(r).subspan(embeddings.columns, joined.columns - embeddings.columns - 1));
    ops.set(joined(r, joined.columns - 1), 1);
  }
};

/// A row wishes for itself, and then for so many others.
inline constexpr size_t kWishedNeighbours = 16;
inline constexpr size_t kWishes = kWishedNeighbours + 1;

/// Lists the rows that a row should choose, and the share of each. Both lists start as zeros.
struct FindWishes {
  size_t first;
  ConstWindow takes_part;  ///< of the own rows
  Window cosines;          ///< are used up
  ConstWindow shared_views;
  Window wished_rows;
  Window shares;
  BasicWindow<Match> nearest;

  void list(auto& uses) {
    uses.reads(takes_part).writes(cosines).reads(shared_views).writes(wished_rows).writes(shares).scratch(nearest);
  }

  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    constexpr float kOwnShare = 0.4F;
    if (takes_part(r, 0) == 0) return;
    const size_t row = first + r;
    const size_t all_rows = cosines.columns;
    // Equals are taken from the row's own place on, or else the first rows of the batch would be everyone's neighbours.
    const float tie_break = 1e-5F / static_cast<float>(all_rows);
    ops.each(all_rows, [&](size_t other) {
      const auto distance = static_cast<float>(other > row ? other - row : other + all_rows - row);
      cosines(r, other) = cosines(r, other) / std::max(1.0F, shared_views(r, other)) - tie_break * distance;
    });
    ops.set(cosines(r, row), 0);
    ops.top_few(cosines.row(r), nearest.row(r));
    // The neighbour in place n gets a share in proportion to 1 / n. That suits many small groups, and a few large ones.
    ops.each(nearest.columns, [&](size_t i) {
      if (nearest(r, i).score <= 0) return;
      wished_rows(r, i + 1) = static_cast<float>(nearest(r, i).index);
      shares(r, i + 1) = 1 / static_cast<float>(i + 1);
    });
    const bool has_neighbours = shares(r, 1) > 0;
    if (has_neighbours) ops.affine(shares.row(r), (1 - kOwnShare) / ops.sum(shares.row(r)), 0, shares.row(r));
    ops.set(wished_rows(r, 0), static_cast<float>(row));
    ops.set(shares(r, 0), has_neighbours ? kOwnShare : 1);
  }
};

/// Turns one part's cosines with the other part of all rows into logits, notes the log of their softmax total, and adds
/// the KL divergence from the row's wishes.
struct ChooseParts {
  float weight;
  float sharpness;
  ConstWindow takes_part;  ///< of all rows
  ConstWindow wished_rows;
  ConstWindow shares;
  Window logits;
  Window log_totals;
  Window chances;
  ExactSum* loss;

  void list(auto& uses) {
    uses.reads_all(takes_part).reads(wished_rows).reads(shares);
    uses.writes(logits).writes(log_totals).scratch(chances).adds_to(loss);
  }

  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    ops.each(logits.columns, [&](size_t other) {
      logits(r, other) = takes_part(other, 0) == 0 ? never_chosen(sharpness) : sharpness * logits(r, other);
    });
    ops.copy(logits.row(r), chances.row(r));
    const double log_total = ops.softmax(chances.row(r), 1);
    ops.set(log_totals(r, 0), static_cast<float>(log_total));
    ops.each(kWishes, [&](size_t i) {
      const double share = shares(r, i);
      const auto wished = static_cast<size_t>(wished_rows(r, i));
      if (share > 0) ops.add(*loss, weight * share * (std::log(share) - logits(r, wished) + log_total));
    });
  }
};

/// Turns a part's logits into the chances of the choices in both directions. With the totals of all rows, a rank can
/// tell how they choose its own.
struct PullParts {
  ConstWindow takes_part;    ///< of all rows
  ConstWindow own_totals;    ///< of this part of the own rows
  ConstWindow other_totals;  ///< of the other part of all rows
  Window pulls;
  Window chances;

  void list(auto& uses) {
    uses.reads_all(takes_part).reads(own_totals).reads_all(other_totals).writes(pulls).scratch(chances);
  }

  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    ops.affine(pulls.row(r), 1, -own_totals(r, 0), chances.row(r));
    ops.each(pulls.columns, [&](size_t other) { pulls(r, other) -= other_totals(other, 0); });
    ops.exponentiate(chances.row(r));
    ops.exponentiate(pulls.row(r));
    ops.each(pulls.columns, [&](size_t other) {
      pulls(r, other) = takes_part(other, 0) == 0 ? 0 : pulls(r, other) + chances(r, other);
    });
  }
};

/// For all rows. It takes their wishes off those chances, which gives the gradient at the logits. Two rows may wish for
/// each other, so the wishes for earlier rows need a turn of their own.
struct SubtractWishes {
  size_t first;
  bool for_earlier_rows;
  ConstWindow wished_rows;
  ConstWindow shares;
  Window pulls;

  void list(auto& uses) { uses.reads(wished_rows).reads(shares).writes_all(pulls); }

  MANYWING_ANYWHERE void operator()(auto ops, size_t row) const {
    const auto is_own = [&](size_t any) { return any >= first && any < first + pulls.rows; };
    ops.each(kWishes, [&](size_t i) {
      const auto wished = static_cast<size_t>(wished_rows(row, i));
      if (!(shares(row, i) > 0) || (wished < row) != for_earlier_rows) return;
      if (is_own(row)) pulls(row - first, wished) -= shares(row, i);
      if (is_own(wished)) pulls(wished - first, row) -= shares(row, i);
    });
  }
};

}  // namespace manywing::rules
