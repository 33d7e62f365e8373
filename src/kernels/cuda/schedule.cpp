#include "kernels/cuda/schedule.h"

#include <numeric>

namespace manywing {
namespace {

/// How one piece of work depends on another, from the weakest to the strongest.
enum class Bond { kNone, kRowByRow, kWhole };

Bond bond_between(const Use& a, const Use& b) {
  const bool writes = a.mode == Use::Mode::kWrites || b.mode == Use::Mode::kWrites;
  if (!writes || a.end() <= b.start || b.end() <= a.start) return Bond::kNone;
  if (b.start < a.start) return bond_between(b, a);
  if (a.stride != b.stride) return Bond::kWhole;
  // Row r of b starts in row r + shift of a, and may reach into the row after that.
  const size_t shift = (b.start - a.start) / a.stride;
  const size_t column = (b.start - a.start) % a.stride;
  if (column + b.width > a.stride && shift + 1 < a.rows) return Bond::kWhole;
  if (column >= a.width) return Bond::kNone;
  return shift == 0 && a.by_row && b.by_row ? Bond::kRowByRow : Bond::kWhole;
}

Bond bond_between(std::span<const Use> earlier, std::span<const Use> later) {
  Bond bond = Bond::kNone;
  for (const Use& a : earlier) {
    for (const Use& b : later) bond = std::max(bond, bond_between(a, b));
  }
  return bond;
}

/// Sets of entries that grow together. Each is known by its first entry.
class Chains {
 public:
  explicit Chains(size_t entries) : earlier_(entries) { std::iota(earlier_.begin(), earlier_.end(), 0); }

  size_t first_of(size_t entry) const {
    while (earlier_[entry] != entry) entry = earlier_[entry];
    return entry;
  }
  void join(size_t a, size_t b) {
    const size_t one = first_of(a);
    const size_t other = first_of(b);
    earlier_[std::max(one, other)] = std::min(one, other);
  }

 private:
  std::vector<size_t> earlier_;
};

}  // namespace

std::vector<Turn> schedule(const Outline& outline) {
  const size_t count = outline.entries.size();
  std::vector<size_t> turn_of(count);
  std::vector<Bond> bonds(count);
  Chains chains(count);
  size_t turns = 0;
  for (size_t entry = 0, first_turn = 0; entry < count; ++entry) {
    size_t& turn = turn_of[entry];
    if (outline.entries[entry].kind == TapeEntry::Kind::kHost) {
      turn = turns;
      first_turn = ++turns;
      continue;
    }
    turn = first_turn;
    for (size_t other = 0; other < entry; ++other) {
      bonds[other] = bond_between(outline.uses_of(other), outline.uses_of(entry));
      if (bonds[other] != Bond::kNone) turn = std::max(turn, turn_of[other] + (bonds[other] == Bond::kWhole ? 1 : 0));
    }
    for (size_t other = 0; other < entry; ++other) {
      if (bonds[other] == Bond::kRowByRow && turn_of[other] == turn) chains.join(other, entry);
    }
    turns = std::max(turns, turn + 1);
  }

  std::vector<Turn> all(turns);
  std::vector<size_t> chain_of(count);  // in its turn, of each chain's first entry
  for (size_t entry = 0; entry < count; ++entry) {
    Turn& turn = all[turn_of[entry]];
    const TapeEntry::Kind kind = outline.entries[entry].kind;
    if (kind == TapeEntry::Kind::kHost) turn.is_for_host = true;
    if (kind == TapeEntry::Kind::kProduct) turn.products.push_back(entry);
    if (kind != TapeEntry::Kind::kRule) continue;
    if (chains.first_of(entry) == entry) {
      chain_of[entry] = turn.chains.size();
      turn.chains.emplace_back();
    }
    turn.chains[chain_of[chains.first_of(entry)]].push_back(entry);
  }
  return all;
}

}  // namespace manywing
