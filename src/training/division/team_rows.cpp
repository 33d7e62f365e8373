#include "training/division/team_rows.h"

namespace manywing {
namespace {

/// In a slot, it comes before each row's values, indices and gaps.
struct PostedRow {
  std::uint32_t number;
  std::uint32_t values;
  std::uint32_t gaps;
  float present;
};
constexpr size_t kPostedRowWords = sizeof(PostedRow) / sizeof(float);

template <class T>
float* put_words(std::span<const T> words, float* next) {
  if (!words.empty()) std::memcpy(next, words.data(), words.size_bytes());
  return next + words.size_bytes() / sizeof(float);
}

}  // namespace

TeamRows::TeamRows(const Context& context, const Division& division, ThreadCrew& crew, std::vector<SharedRows> arrays)
    : context_(context), division_(&division), arrays_(std::move(arrays)), batches_(crew.size()) {
  for (const SharedRows& array : arrays_) blocks_.push_back(context.data.feed.follow(array));
  if (division.ranks() == 1) return;
  size_t floats = 1;
  for (size_t part = 0; part < arrays_.size(); ++part) {
    most_values_.push_back(context.collective.largest(arrays_[part]->most_values(context.data.stream.lanes())));
    for (size_t member = 0; member < division.members(); ++member)
      floats += Board::room_for(1, slot_size(part, member));
  }
  Board& board = board_.emplace(context, division, crew, floats);
  for (size_t part = 0; part < arrays_.size(); ++part) {
    std::vector<Window>& slots = slots_.emplace_back();
    for (size_t member = 0; member < division.members(); ++member)
      slots.push_back(board.take(1, slot_size(part, member)));
  }
}

size_t TeamRows::slot_size(size_t part, size_t member) const {
  const size_t threads = batches_.size();
  const Range own = division_->own_lanes(member);
  const bool is_needed = std::ranges::any_of(division_->pieces(), [&](const Division::Piece& piece) {
    return piece.part == part && piece.member / threads != member / threads && own.within(piece.lanes).count() > 0;
  });
  if (!is_needed) return 0;
  const ShardRows& array = *arrays_[part];
  const size_t words_for_value = 1 + (array.is_sparse() ? 1 : 0) + (array.has_gaps() ? 1 : 0);
  return own.count() * kPostedRowWords + words_for_value * std::min(most_values_[part], own.count() * array.columns());
}

void TeamRows::begin(size_t thread, const Batch& batch) {
  batches_[thread] = batch;
  if (!board_) return;
  for (size_t part = 0; part < arrays_.size(); ++part) post(thread, part);
  board_->meet(thread);
}

void TeamRows::post(size_t thread, size_t part) {
  const Window slot = slots_[part][division_->member_of(thread)];
  if (slot.columns == 0) return;
  const Batch& batch = batches_[thread];
  const Range own = Range{0, context_.data.stream.lanes()}.part(thread, batches_.size()).within({0, batch.rows.size()});
  const Input& rows = block(part);
  float* next = slot.data;
  for (size_t i = own.first; i < own.end; ++i) {
    prefetch_row(rows.values, batch.places, i);
    const size_t r = batch.places[i];
    const PostedRow header{batch.rows[i], static_cast<std::uint32_t>(rows.values.values(r).size()),
                           static_cast<std::uint32_t>(rows.gaps_in(r).size()), rows.weight(r)};
    next = put_words(std::span(&header, 1), next);
    next = put_words(rows.values.values(r), next);
    next = put_words(rows.values.indices(r), next);
    next = put_words(rows.gaps_in(r), next);
  }
}

TeamRows::Reader::Reader(const TeamRows& rows, const Division::Piece& piece, size_t thread)
    : rows_(&rows),
      piece_(piece),
      thread_(thread),
      buffer_(rows.context_.data.feed, rows.arrays_[piece.part], piece.lanes.count(),
              rows.board_ ? rows.division_->ranks() * rows.most_values_[piece.part]
                          : rows.arrays_[piece.part]->most_values(piece.lanes.count()),
              piece.columns.value_or(Range{0, rows.arrays_[piece.part]->columns()})) {
  for (std::vector<std::uint32_t>* list : {&lanes_, &numbers_, &places_}) list->reserve(piece.lanes.count());
}

OwnedInput& TeamRows::Reader::gather(Range lanes, ConstWindow marks) {
  const Division& division = *rows_->division_;
  const Range filled = lanes.within(division.filled_lanes(rows_->batches_[thread_]));
  lanes_.clear();
  numbers_.clear();
  for (size_t lane = filled.first; lane < filled.end; ++lane) {
    if (marks.columns == 0 || marks(lane, 0) != 0) lanes_.push_back(static_cast<std::uint32_t>(lane));
  }
  buffer_.start(lanes_.size());
  std::span<const std::uint32_t> rest = lanes_;
  for (size_t member = 0; !rest.empty(); ++member) {
    // Those of this rank are taken together.
    if (division.is_in_this_rank(member) && division.is_in_this_rank(member + 1)) continue;
    const auto count =
        static_cast<size_t>(std::ranges::lower_bound(rest, division.own_lanes(member).end) - rest.begin());
    division.is_in_this_rank(member) ? add_from_shard(rest.first(count)) : add_from_board(member, rest.first(count));
    rest = rest.subspan(count);
  }
  return buffer_.batch();
}

void TeamRows::Reader::add_from_shard(std::span<const std::uint32_t> lanes) {
  const Batch& batch = rows_->batches_[thread_];
  const size_t first_lane = rows_->division_->own_lanes(rows_->division_->member_of(0)).first;
  places_.clear();
  for (const size_t lane : lanes) {
    places_.push_back(batch.places[lane - first_lane]);
    numbers_.push_back(batch.rows[lane - first_lane]);
  }
  buffer_.add(places_);
}

void TeamRows::Reader::add_from_board(size_t member, std::span<const std::uint32_t> lanes) {
  const Input& like = rows_->block(piece_.part);
  const size_t columns = like.values.columns();
  const float* next = rows_->slots_[piece_.part][member].data;
  for (size_t lane = rows_->division_->own_lanes(member).first; !lanes.empty(); ++lane) {
    PostedRow header{};
    std::memcpy(&header, next, sizeof header);
    const float* const values = next + kPostedRowWords;
    const auto* const indices = reinterpret_cast<const std::uint32_t*>(values + header.values);
    const std::uint32_t* const gaps = indices + (like.values.is_sparse() ? header.values : 0);
    next = reinterpret_cast<const float*>(gaps + header.gaps);
    if (lane != lanes.front()) continue;
    lanes = lanes.subspan(1);

    const std::array<size_t, 2> value_ends{0, header.values};
    const std::array<size_t, 2> gap_ends{0, header.gaps};
    Input row{as_row(std::span(values, header.values)), {&header.present, like.present.empty() ? size_t{0} : 1}};
    if (like.values.is_sparse()) row.values = SparseWindow{value_ends.data(), indices, values, 1, columns};
    // Only the places of gaps count, so any values will do.
    if (like.gaps.is_sparse()) row.gaps = SparseWindow{gap_ends.data(), gaps, values, 1, columns};
    buffer_.add(row);
    numbers_.push_back(header.number);
  }
}

}  // namespace manywing
