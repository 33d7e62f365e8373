#include "kernels/cuda/tape_memory.h"

#include <numeric>

namespace manywing {

void TapeMemory::keep(std::span<std::byte> host) {
  if (host.empty()) return;
  move_to_host();
  const auto& mirror = mirrors_.emplace_back(std::make_shared<const Gpu::Mirror>(gpu_->mirror(host)));
  kept_.emplace_back(host, mirror->place_of(reinterpret_cast<std::uintptr_t>(host.data())));
}

void TapeMemory::move_to_gpu() {
  if (std::exchange(is_on_gpu_, true)) return;
  for (const auto& [host, place] : kept_) queue_->upload(host, place);
}

void TapeMemory::move_to_host() {
  if (!std::exchange(is_on_gpu_, false)) return;
  for (const auto& [host, place] : kept_) queue_->download(place, host);
}

bool TapeMemory::hold(std::span<const std::span<const std::byte>> hosts) {
  const size_t before = mirrors_.size();
  for (const std::span<const std::byte> host : hosts) {
    if (host.empty() || mirrors_.emplace_back(gpu_->hold(host, *queue_)) != nullptr) continue;
    mirrors_.resize(before);
    return false;
  }
  return true;
}

std::vector<TapeMemory::Region> TapeMemory::regions_of(std::span<const Use> uses) {
  std::vector<size_t> order(uses.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t index) { return uses[index].start; });
  std::vector<Region> regions;
  for (const size_t index : order) {
    const Use& use = uses[index];
    if (regions.empty() || use.start >= regions.back().end) regions.push_back({use.start, use.start, false, {}});
    Region& region = regions.back();
    region.end = std::max(region.end, use.end());
    region.is_written = region.is_written || use.mode != Use::Mode::kReads;
    region.uses.push_back(index);
  }
  return regions;
}

const Gpu::Mirror* TapeMemory::mirror_for(const Region& region) {
  const size_t bytes = region.end - region.start;
  for (const auto& mirror : mirrors_) {
    if (mirror->covers(region.start, bytes)) return mirror.get();
  }
  if (region.is_written || region.start >= Notes::kFirstTemporary) return nullptr;
  const std::span host(reinterpret_cast<const std::byte*>(region.start), bytes);  // NOLINT(performance-no-int-to-ptr)
  const auto& mirror = mirrors_.emplace_back(std::make_shared<const Gpu::Mirror>(gpu_->mirror(host)));
  queue_->upload(host, mirror->place_of(region.start));
  return mirror.get();
}

std::vector<std::byte*> TapeMemory::place(std::span<const Use> uses, const std::function<void()>& forget) {
  std::vector<std::byte*> places(uses.size());
  std::vector<std::pair<size_t, size_t>> in_scratch;  // a use, and its place there
  size_t needed = 0;
  for (const Region& region : regions_of(uses)) {
    if (const Gpu::Mirror* mirror = mirror_for(region)) {
      for (const size_t use : region.uses) places[use] = mirror->place_of(uses[use].start);
      continue;
    }
    // cuBLAS chooses its kernels by the alignment, which so must not depend on where the host's memory happens to be.
    const size_t first = rounded_up(needed, 256) + region.start % kAlignedBytes;
    for (const size_t use : region.uses) in_scratch.emplace_back(use, first + (uses[use].start - region.start));
    needed = first + (region.end - region.start);
  }
  if (needed > scratch_bytes_ || !scratch_) {
    forget();
    scratch_.reset();
    scratch_ = gpu_->allocate(needed);
    scratch_bytes_ = needed;
  }
  for (const auto& [use, offset] : in_scratch) places[use] = scratch_.get() + offset;
  return places;
}

}  // namespace manywing
