#include "optimization/wire_sum.h"

#include <bit>
#include <cmath>

#include "kernels/cpu/vectors.h"

namespace manywing {
namespace {

/// To the nearest bfloat16, and a tie to the even one, so that the errors of many steps cancel.
void round_values(std::span<const float> values, std::uint16_t* rounded) {
  constexpr std::uint32_t kNotANumber = 0x7fc00000;
  for (size_t i = 0; i < values.size(); ++i) {
    const std::uint32_t bits = std::isnan(values[i]) ? kNotANumber : std::bit_cast<std::uint32_t>(values[i]);
    rounded[i] = static_cast<std::uint16_t>((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
  }
}

float widened(std::uint16_t value) { return std::bit_cast<float>(std::uint32_t{value} << 16); }

template <class Values>
std::span<std::byte> bytes_of(Values& values, Range range) {
  return std::as_writable_bytes(std::span(values).subspan(range.first, range.count()));
}

}  // namespace

size_t WireSum::pieces_for(size_t values, size_t ranks, Precision wire) {
  constexpr size_t kShortestMessage = 32'768;
  const size_t bytes = values * (wire == Precision::kBfloat16 ? sizeof(std::uint16_t) : sizeof(float));
  return std::clamp<size_t>(bytes / ranks / kShortestMessage, 1, kMostPieces);
}

WireSum::WireSum(std::unique_ptr<AsyncMessages> post, std::span<float> values, std::vector<Range> pieces,
                 Precision wire)
    : post_(std::move(post)), values_(values), pieces_(std::move(pieces)), rounds_(wire == Precision::kBfloat16) {
  for (size_t piece = 0; piece < pieces_.size(); ++piece)
    inbox_starts_.push_back(inbox_starts_.back() + (post_->size() - 1) * part_of(piece, post_->rank()).count());
  inbox_.resize(rounds_ ? 0 : inbox_starts_.back());
  rounded_inbox_.resize(rounds_ ? inbox_starts_.back() : 0);
  rounded_.resize(rounds_ ? values.size() : 0);
}

Range WireSum::part_of(size_t piece, size_t rank) const {
  const Range whole = pieces_[piece];
  return {whole.first + whole.count() * rank / post_->size(), whole.first + whole.count() * (rank + 1) / post_->size()};
}

std::span<std::byte> WireSum::on_wire(Range range) {
  return rounds_ ? bytes_of(rounded_, range) : bytes_of(values_, range);
}

Range WireSum::inbox_of(size_t piece, size_t rank) const {
  const size_t count = part_of(piece, post_->rank()).count();
  const size_t first = inbox_starts_[piece] + count * (rank < post_->rank() ? rank : rank - 1);
  return {first, first + count};
}

void WireSum::start(size_t piece) {
  // Each rank starts with the next, so that not all send to the same one at once.
  for (size_t distance = 1; distance < post_->size(); ++distance) {
    const size_t peer = (post_->rank() + distance) % post_->size();
    const Range inbox = inbox_of(piece, peer);
    post_->receive(piece, peer, rounds_ ? bytes_of(rounded_inbox_, inbox) : bytes_of(inbox_, inbox));
    const Range part = part_of(piece, peer);
    if (rounds_) round_values(part.of(values_), rounded_.data() + part.first);
    post_->send(piece, peer, on_wire(part));
  }
  post_->advance();
}

void WireSum::add_up(size_t piece) {
  const Range part = part_of(piece, post_->rank());
  const std::span<float> total = part.of(values_);
  for (size_t peer = 0; peer < post_->size(); ++peer) {
    if (peer == post_->rank()) continue;
    const Range inbox = inbox_of(piece, peer);
    if (!rounds_) add_scaled(inbox.of(inbox_), 1, total);
    for (size_t i = 0; rounds_ && i < total.size(); ++i) total[i] += widened(rounded_inbox_[inbox.first + i]);
  }
  if (rounds_) round_values(total, rounded_.data() + part.first);
}

void WireSum::relay_all() {
  for (size_t piece = 0; piece < pieces_.size(); ++piece) {
    post_->wait(piece);
    add_up(piece);
    for (size_t distance = 1; distance < post_->size(); ++distance) {
      const size_t peer = (post_->rank() + distance) % post_->size();
      post_->receive(kMostPieces + piece, peer, on_wire(part_of(piece, peer)));
      post_->send(kMostPieces + piece, peer, on_wire(part_of(piece, post_->rank())));
    }
  }
}

void WireSum::finish(size_t piece) {
  post_->wait(kMostPieces + piece);
  if (!rounds_) return;
  const Range range = pieces_[piece];
  std::ranges::transform(std::span(rounded_).subspan(range.first, range.count()), range.of(values_).begin(), widened);
}

}  // namespace manywing
