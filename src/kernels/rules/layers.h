#pragma once

#include "kernels/rules/rule.h"

// The rules of layers, and of the ways through them.
namespace manywing::rules {

struct Affine {
  ConstWindow from;
  float scale;
  float shift;
  Window to;

  void list(auto& uses) { uses.reads(from).writes(to); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const { ops.affine(from.row(r), scale, shift, to.row(r)); }
};

struct AddScaled {
  ConstWindow from;
  float scale;
  Window to;

  void list(auto& uses) { uses.reads(from).writes(to); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const { ops.add_scaled(from.row(r), scale, to.row(r)); }
};

struct ClearAbsent {
  Presence presence;
  Window rows;

  void list(auto& uses) { uses.reads(presence.marks).writes(rows); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    if (!presence.has(r)) ops.fill(rows.row(r), 0);
  }
};

struct ReplaceAbsent {
  Presence presence;
  ConstWindow stand_ins;
  Window rows;

  void list(auto& uses) { uses.reads(presence.marks).reads(stand_ins).writes(rows); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    if (!presence.has(r)) ops.copy(stand_ins.row(r), rows.row(r));
  }
};

/// Copies the rows that a member answers for.
struct TakeMember {
  ConstList<std::uint8_t> members;
  size_t member;
  ConstWindow from;
  Window to;

  void list(auto& uses) { uses.sends(members).reads(from).writes(to); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    if (members(r, 0) == member) ops.copy(from.row(r), to.row(r));
  }
};

/// Divides each row by the root of its squared length plus `softness`. Zeros stay zeros.
struct Normalize {
  Window rows;
  float softness = 0;

  void list(auto& uses) { uses.writes(rows); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const { ops.normalize_softly(rows.row(r), softness); }
};

/// Adds the bias as often as the row has counts, but for the one time that every layer adds it.
struct AddBiasPerCount {
  Rows input;
  ConstWindow bias;
  Window output;

  void list(auto& uses) { uses.reads(input).reads_all(bias).writes(output); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    ops.add_scaled(bias.row(0), ops.sum(ops.stored(input, r)) - 1, output.row(r));
  }
};

struct SumEachRow {
  Rows input;
  Window totals;

  void list(auto& uses) { uses.reads(input).writes(totals); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const { ops.set(totals(r, 0), ops.sum(ops.stored(input, r))); }
};

/// Writes 1 for a row that is present, and 0 for one that is not.
struct NotePresence {
  Presence presence;
  Window column;

  void list(auto& uses) { uses.reads(presence.marks).writes(column); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const { ops.set(column(r, 0), presence.has(r) ? 1 : 0); }
};

/// Marks whole views as absent, but never a row's last.
struct DropViews {
  ConstWindow had;  ///< [rows x views]
  ConstList<double> rates;
  RowNoise noise;
  Window present;  ///< [views x rows]

  void list(auto& uses) { uses.reads(had).reads_all(rates).sends(noise.numbers).writes_all(present); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    ops.once([&] {
      bool any_stays = false;
      for (size_t v = 0; v < had.columns; ++v) {
        const bool stays = had(r, v) != 0 && noise.uniform(r, v) >= rates(0, v);
        present(v, r) = stays ? 1 : 0;
        any_stays = any_stays || stays;
      }
      for (size_t v = 0; v < had.columns && !any_stays; ++v) present(v, r) = had(r, v);
    });
  }
};

}  // namespace manywing::rules
