#include "training/division/board.h"

#include "kernels/cpu/vectors.h"
#include "parallel/lone_team.h"

namespace manywing {
namespace {

std::vector<Range> lanes_of_members(const Division& division) {
  std::vector<Range> all(division.members());
  for (const Division::Piece& piece : division.pieces()) {
    Range& own = all[piece.member];
    own = own.count() == 0 ? piece.lanes
                           : Range{std::min(own.first, piece.lanes.first), std::max(own.end, piece.lanes.end)};
  }
  return all;
}

size_t room_for_sums(std::span<const Range> of_members, size_t lanes, size_t columns) {
  size_t floats = Board::room_for(lanes, columns);
  for (const Range own : of_members) floats += Board::room_for(own.count(), columns);
  return floats;
}

}  // namespace

Board::Board(const Context& context, const Division& division, ThreadCrew& crew, size_t floats) : crew_(&crew) {
  MemoryCounter::tell(static_cast<double>(sizeof(float) * floats) / static_cast<double>(division.ranks()));
  team_ = division.ranks() > 1 ? context.collective.form_team(floats, 0, true)
                               : std::make_unique<LoneTeam>(floats, context.collective);
  if (!team_) throw std::bad_alloc();
}

Window Board::take(size_t rows, size_t columns) {
  const std::span own = team_->memory().subspan(taken_, room_for(rows, columns));
  taken_ += own.size();
  return {own.data(), rows, columns, columns};
}

void Board::meet(size_t thread) const {
  crew_->meet();
  if (team_->size() == 1) return;
  if (thread == 0) team_->meet(0);
  crew_->meet();
}

PartialSums::PartialSums(const Context& context, const Division& division, ThreadCrew& crew, size_t columns)
    : division_(&division),
      lanes_(lanes_of_members(division)),
      board_(context, division, crew, room_for_sums(lanes_, division.lanes(), columns)),
      shared_(board_.take(division.lanes(), columns)) {
  for (const Range own : lanes_) terms_.push_back(board_.take(own.count(), columns));
}

std::span<float> PartialSums::terms(size_t thread, size_t lane) const {
  const size_t member = division_->member_of(thread);
  return terms_[member].row(lane - lanes_[member].first);
}

void PartialSums::sum_own_lanes(size_t thread, Window sums) const {
  board_.meet(thread);
  const size_t first = division_->own_lanes(division_->member_of(thread)).first;
  fill(sums, 0);
  for (size_t member = 0; member < terms_.size(); ++member) {
    const Range both = Range{first, first + sums.rows}.within(lanes_[member]);
    for (size_t lane = both.first; lane < both.end; ++lane)
      add_scaled(terms_[member].row(lane - lanes_[member].first), 1, sums.row(lane - first));
  }
}

ConstWindow PartialSums::share_own_lanes(size_t thread, ConstWindow own) const {
  copy(own, shared_.slice_rows(division_->own_lanes(division_->member_of(thread))));
  board_.meet(thread);
  return shared_;
}

void PartialSums::complete(size_t thread, Window values) const {
  const size_t member = division_->member_of(thread);
  copy(values, terms_[member]);
  const Window own = values.slice_rows(division_->own_lanes(member).within({0, values.rows}));
  sum_own_lanes(thread, own);
  copy(share_own_lanes(thread, own).slice_rows(0, values.rows), values);
}

}  // namespace manywing
