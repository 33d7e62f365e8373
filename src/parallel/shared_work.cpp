#include "parallel/shared_work.h"

#include <numeric>

#include "parallel/system_memory.h"

namespace manywing {

SharedWork::SharedWork(Collective& collective, Console* console)
    : collective_(&collective), console_(console), helpers_(collective.size()) {
  std::iota(helpers_.begin(), helpers_.end(), 0);
}

SharedWork SharedWork::with_room_for(double bytes) const {
  constexpr double kUsableShare = 0.8;
  const auto ranks_before = static_cast<double>(collective_->place_on_host());
  const Allowance own = host_allowance(collective_->ranks_on_host());
  const double free_on_host = (own.limit - own.used) * static_cast<double>(collective_->ranks_on_host());
  std::vector<std::int64_t> has_room(collective_->size());
  has_room[collective_->rank()] = is_root() || (ranks_before + 1) * bytes <= kUsableShare * free_on_host ? 1 : 0;
  collective_->sum(std::span(has_room));
  SharedWork fewer = *this;
  std::erase_if(fewer.helpers_, [&](size_t rank) { return has_room[rank] == 0; });
  return fewer;
}

size_t SharedWork::own_turn() const { return std::ranges::find(helpers_, collective_->rank()) - helpers_.begin(); }

void SharedWork::on_helpers(std::string_view what, const std::function<void()>& work) const {
  on_all(what, [&] {
    if (is_helper()) work();
  });
}

size_t SharedWork::even_block(size_t total, size_t most) const {
  const size_t in_round = std::max<size_t>(1, most) * helpers();
  const size_t blocks = std::max<size_t>(1, divided_up(total, in_round)) * helpers();
  return std::max<size_t>(1, divided_up(total, blocks));
}

std::vector<Parcel> SharedWork::deliver(Parcel own, size_t count) const {
  std::vector<Bytes> outgoing(collective_->size());
  std::vector<Bytes> incoming(collective_->size());
  outgoing[0] = std::move(own.for_root);
  collective_->exchange(outgoing, incoming);
  std::vector<Parcel> parcels;
  for (const size_t rank : std::span(helpers_).first(count)) {
    Bytes for_all = rank == collective_->rank() ? std::exchange(own.for_all, {}) : Bytes();
    collective_->broadcast_bytes(for_all, rank);
    if (is_helper()) parcels.push_back({std::move(incoming[rank]), std::move(for_all)});
  }
  return parcels;
}

void SharedWork::in_blocks(const std::string& what, size_t total, size_t block, const Make& make,
                           const Take& take) const {
  constexpr double kLongSeconds = 1;
  const size_t blocks = divided_up(total, block);
  const auto count_of = [&](size_t index) { return std::min(block, total - index * block); };
  const Stopwatch watch;
  bool was_shown = false;
  std::vector<Parcel> arrived;
  for (size_t taken = 0, made = 0; taken < blocks;) {
    Parcel own;
    // In the same wait as the last round's parcels, so that the others work while the root takes those.
    on_helpers(what, [&] {
      for (size_t i = 0; i < arrived.size(); ++i) take((taken + i) * block, count_of(taken + i), arrived[i]);
      arrived.clear();
      if (const size_t index = made + own_turn(); index < blocks) own = make(index * block, count_of(index));
    });
    taken = std::exchange(made, std::min(blocks, made + helpers()));
    arrived = deliver(std::move(own), made - taken);

    if (console_ == nullptr || made == blocks || watch.seconds() < kLongSeconds) continue;
    if (std::exchange(was_shown, true) && !console_->is_due()) continue;
    const double share = static_cast<double>(made) / static_cast<double>(blocks);
    console_->show(what, share, format_duration(watch.seconds() * (1 - share) / share) + " left");
  }
  if (was_shown) console_->clear_bar();
}

}  // namespace manywing
