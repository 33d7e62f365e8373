#pragma once

#include "kernels/cuda/gpu.h"
#include "kernels/cuda/uses.h"

namespace manywing {

/// The steps of one outline, ready for the GPU. From their second run on, they replay as graphs.
class Program {
 public:
  /// `places` has the GPU's address of each use, and `table` is where each step's rules will be.
  Program(Outline outline, std::vector<std::byte*> places, const std::byte* table, cuda::Arithmetic arithmetic,
          Gpu& gpu, cuda::Queue& queue);

  const Outline& outline() const { return outline_; }
  /// Makes the rules of a step point to the GPU's memory.
  void bind(std::span<std::byte> table) const;
  /// Calls `on_host(number of that work in the step, the GPU's address of its memory)` wherever the host has its turn.
  void run(const std::function<void(size_t, std::byte*)>& on_host);

 private:
  /// From one turn of the host to the next.
  struct Stretch {
    std::vector<cuda::Level> levels;
    std::unique_ptr<cuda::Graph> graph;
  };

  cuda::Product product_of(const TapeEntry& entry, cuda::Arithmetic arithmetic) const;

  Outline outline_;
  std::vector<std::byte*> places_;
  cuda::Queue* queue_;
  std::vector<std::shared_ptr<std::byte>> lists_;  ///< of the calls and jobs
  std::vector<std::byte*> host_places_;
  std::vector<Stretch> stretches_{1};
  bool has_run_ = false;
};

}  // namespace manywing
