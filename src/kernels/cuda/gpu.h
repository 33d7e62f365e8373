#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "kernels/cuda/driver.h"

namespace manywing {

/// The GPUs that this process may use, through the CUDA module, which it loads. If there are none, it refuses.
std::vector<cuda::Card> find_cards();

/// One GPU. Any thread may use it.
class Gpu : public std::enable_shared_from_this<Gpu> {
 public:
  /// The one for the rank with this place on its host. It refuses if there is none, or if a trial goes wrong.
  static std::shared_ptr<Gpu> open(size_t place_on_host = 0);

  const cuda::Card& card() const { return card_; }

  /// It is given back with its last owner. Too much is refused.
  std::shared_ptr<std::byte> allocate(size_t bytes);
  /// A queue is slow to make, so it returns here with its last owner.
  std::shared_ptr<cuda::Queue> borrow_queue();

  /// The GPU's copy of some of the host's memory.
  struct Mirror {
    std::span<const std::byte> host;
    std::shared_ptr<std::byte> memory;

    bool covers(std::uintptr_t start, size_t bytes) const;
    std::byte* place_of(std::uintptr_t address) const;
  };
  /// With memory that is not yet filled.
  Mirror mirror(std::span<const std::byte> host);
  /// A copy for all who ask while any holds it, of memory that does not change meanwhile. Null if the GPU would be left
  /// with too little room for the work itself.
  std::shared_ptr<const Mirror> hold(std::span<const std::byte> host, cuda::Queue& queue);

  /// Later work will need all the memory that is in use now, so `hold` must leave room for that.
  void note_need();

  /// Runs work that may run out of the GPU's memory, and makes a refusal of that.
  void within_memory(const std::function<void()>& work) const;

 private:
  Gpu(size_t index, cuda::Card card) : index_(index), card_(std::move(card)), room_for_work_(card_.bytes / 2) {}

  size_t index_;
  cuda::Card card_;
  size_t room_for_work_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<cuda::Queue>> idle_queues_;
  std::map<std::pair<const std::byte*, size_t>, std::weak_ptr<const Mirror>> held_;
};

/// A mirror starts as far into a cache line as the host's memory, so the two are equally aligned.
inline constexpr size_t kAlignedBytes = 64;

/// Refuses a GPU that does not give the processor's results for a small step.
void require_sound(const std::shared_ptr<Gpu>& gpu);

}  // namespace manywing
