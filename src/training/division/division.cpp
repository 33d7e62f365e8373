#include "training/division/division.h"

#include <cmath>
#include <numeric>

namespace manywing {
namespace {

size_t ranks_in_team(const Context& context) {
  return context.settings().parallel.shared_memory ? context.collective.team_size() : 1;
}

}  // namespace

std::vector<Division::Piece> cut_into_pieces(std::span<const double> work, size_t lanes, size_t members) {
  // The weights of a part that is cut travel between its members, which is worse than loads this uneven.
  constexpr double kTolerance = 0.06;
  std::vector<size_t> waiting(work.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  std::ranges::stable_sort(waiting, std::greater(), [&](size_t part) { return work[part]; });
  std::vector<size_t> done(work.size());  // lanes
  const auto lane_work = [&](size_t part) { return work[part] / static_cast<double>(lanes); };
  const auto rest_of = [&](size_t part) { return lane_work(part) * static_cast<double>(lanes - done[part]); };

  std::vector<Division::Piece> pieces;
  for (size_t member = 0; member < members; ++member) {
    double room = 0;
    for (const size_t part : waiting) room += rest_of(part) / static_cast<double>(members - member);
    const double slack = kTolerance * room;
    const auto take = [&](size_t part, size_t count) {
      if (count > 0) pieces.push_back({member, part, {done[part], done[part] + count}});
      done[part] += count;
      room -= lane_work(part) * static_cast<double>(count);
    };
    const auto fits = [&](size_t part) { return member + 1 == members || rest_of(part) <= room + slack; };
    // The first that waits is the largest, or has been begun. So it is the one to cut.
    const bool is_first_too_large = !waiting.empty() && !fits(waiting.front());
    for (const size_t part : waiting) {
      if (!is_first_too_large && fits(part)) take(part, lanes - done[part]);
    }
    std::erase_if(waiting, [&](size_t part) { return done[part] == lanes; });
    if (waiting.empty() || room <= slack) continue;
    // Of those that did not fit, the smallest has the fewest weights to travel.
    if (!is_first_too_large) std::rotate(waiting.begin(), waiting.end() - 1, waiting.end());
    const size_t part = waiting.front();
    take(part, std::min(lanes - done[part], static_cast<size_t>(std::lround(room / lane_work(part)))));
    if (done[part] == lanes) waiting.erase(waiting.begin());
  }
  return pieces;
}

Division::Division(const Context& context) : Division(context, ranks_in_team(context), context.threads) {}

Division::Division(const Context& context, size_t ranks, size_t threads)
    : ranks_(ranks), threads_(threads), first_member_(ranks > 1 ? context.collective.rank() * threads : 0), starts_{0} {
  const RowAssignment& assignment = context.data.stream.assignment();
  for (size_t rank = 0; rank < ranks; ++rank) {
    const Range of_rank = ranks > 1 ? Range{assignment.first_lane(rank), assignment.first_lane(rank + 1)}
                                    : Range{0, context.data.stream.lanes()};
    for (size_t thread = 0; thread < threads; ++thread) starts_.push_back(of_rank.part(thread, threads).end);
  }
}

Division Division::by_rows(const Context& context, size_t threads, size_t parts) {
  Division division(context, 1, threads);
  for (size_t member = 0; member < threads; ++member) {
    for (size_t part = 0; part < parts; ++part) division.pieces_.push_back({member, part, division.own_lanes(member)});
  }
  return division;
}

bool Division::can_divide_model(const Context& context) {
  const size_t ranks = ranks_in_team(context);
  const size_t all_ranks = context.collective.size();
  // A member must know the lanes of its team, and every rank what the rows look like.
  return !context.settings().reproducible && !context.on_gpu() && (ranks == 1 || ranks == all_ranks) &&
         context.data.stream.assignment().lanes() >= all_ranks;
}

Division Division::by_parts(const Context& context, std::span<const double> work) {
  Division division(context);
  division.pieces_ = cut_into_pieces(work, division.lanes(), division.members());
  return division;
}

Division Division::by_columns(const Context& context, size_t columns) {
  Division division(context);
  for (size_t member = 0; member < division.members(); ++member)
    division.pieces_.push_back({member, 0, {0, division.lanes()}, Range{0, columns}.part(member, division.members())});
  return division;
}

void Division::share_out(size_t part, const Parameter* parameter, std::optional<Range> rows, size_t rows_per_lane,
                         std::vector<Trainable>& arrays) const {
  const auto array = std::ranges::find(arrays, parameter, &Trainable::parameter);
  if (array == arrays.end()) return;
  for (const Piece& piece : pieces_) {
    if (piece.part != part) continue;
    const Range own = piece.columns.value_or(rows.value_or(Range{0, parameter->rows()}));
    const auto row_at = [&](size_t lane) { return own.first + own.count() * lane / lanes(); };
    array->shares.push_back(
        {piece.member, own, piece.lanes.count() * rows_per_lane, {row_at(piece.lanes.first), row_at(piece.lanes.end)}});
  }
  if (array->most_entries) *array->most_entries *= ranks_;
}

}  // namespace manywing
