#pragma once

#include <sys/mman.h>

#include "parallel/collective.h"
#include "parallel/system_memory.h"

namespace manywing {

/// A rank that has a copy of the weights to itself.
class LoneTeam final : public HostTeam {
 public:
  /// Most of an outbox is never touched, and mapped pages cost nothing until they are. With `shared_by` above 1 it
  /// stands in for a team of so many, whose memory `ulimit -d` does not count.
  LoneTeam(size_t floats, Collective& collective, size_t shared_by = 1) : collective_(collective), size_(shared_by) {
    const size_t bytes = floats * sizeof(float);
    const int sharing = shared_by > 1 ? MAP_SHARED : MAP_PRIVATE;
    void* pages = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    memory_ = {static_cast<float*>(pages), floats};
  }
  ~LoneTeam() override { ::munmap(memory_.data(), memory_.size_bytes()); }
  LoneTeam(const LoneTeam&) = delete;
  LoneTeam& operator=(const LoneTeam&) = delete;

  size_t rank() const override { return 0; }
  size_t size() const override { return size_; }
  std::span<float> memory() override { return memory_; }
  size_t meet(size_t count) override { return count; }
  void sum_over_teams(std::span<float> values) override { collective_.sum(values); }
  std::unique_ptr<AsyncMessages> open_post(size_t channels) override { return collective_.open_post(channels); }
  void gather(std::span<const float> own, Floats& all) override { all.assign(own.begin(), own.end()); }
  void shrink(size_t floats) override {
    const std::span rest = whole_pages(memory_.subspan(floats));
    if (rest.empty()) return;
    const auto kept = static_cast<size_t>(rest.data() - memory_.data());
    ::munmap(rest.data(), memory_.subspan(kept).size_bytes());
    memory_ = memory_.first(kept);
  }

 private:
  std::span<float> memory_;
  Collective& collective_;
  size_t size_;
};

}  // namespace manywing
