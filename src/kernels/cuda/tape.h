#pragma once

#include <list>

#include "kernels/cuda/program.h"
#include "kernels/cuda/tape_memory.h"
#include "kernels/engine.h"

namespace manywing {

/// How a model's steps are to run on a GPU.
struct GpuUse {
  std::shared_ptr<Gpu> gpu;  ///< null for the processor
  cuda::Arithmetic arithmetic = cuda::Arithmetic::kFloat32;
  bool only_rehearses = false;  ///< then steps take their memory, and do nothing
};

/// Such as "NVIDIA H100 in TF32".
std::string describe(const GpuUse& use);

/// Takes a model's steps to the GPU. The model's own code runs on the host for each step, but its functions over a
/// whole batch only write down what they would do. The host's addresses serve as names (see TapeMemory). The tape then
/// finds out from those what can be fused or run at the same time, and replays that with each step's numbers.
class Tape {
 public:
  explicit Tape(const GpuUse& use);

  /// The one that this thread is writing, or null.
  static Tape* current() { return current_; }
  /// Writes down what `step` does, and starts that on the GPU. It waits only where the host has a turn.
  void run(const std::function<void()>& step);

  /// This memory lasts from step to step. From the first step on, the GPU has the valid copy.
  template <class T>
  void keep(std::span<T> host) {
    memory_.keep(std::as_writable_bytes(host));
  }
  /// Waits, and gives the host the valid copy, which it may change until the next step.
  void settle() { memory_.move_to_host(); }
  /// Whether the GPU has room to hold all these for as long as the tape lives. They must not change meanwhile.
  bool hold(std::span<const std::span<const std::byte>> hosts) { return !use_.only_rehearses && memory_.hold(hosts); }

  // These five are for a step.

  template <class Rule>
  void add(size_t rows, Rule rule) {
    constexpr size_t kNumber = rules::All::number_of<Rule>();
    static_assert(kNumber < rules::All::kCount && std::is_trivially_copyable_v<Rule>);
    if (rows == 0) return;
    Uses uses(notes_, &rule, rows);
    rule.list(uses);
    add_rule(kNumber, rows, std::as_bytes(std::span(&rule, 1)));
  }
  /// Writes a b to c. Any dimension may be zero.
  void multiply(Factor a, Factor b, Window c, Write write);
  /// In its turn, the host gets these values and runs `work` on them. Then the GPU gets them back.
  void visit_host(std::span<float> values, std::function<void()> work) {
    add_host_turn(Use::of(as_row(values), Use::Mode::kWrites), std::as_writable_bytes(values), std::move(work));
  }
  /// In its turn, the host gets a copy of rows that have no gaps between them.
  template <class From, class To>
  void fetch(BasicWindow<From> rows, std::span<To> to) {
    add_host_turn(Use::of(rows, Use::Mode::kReads), std::as_writable_bytes(to), {});
  }
  /// Memory that only the GPU has, until the step ends.
  template <class T>
  BasicWindow<T> temporary(size_t rows, size_t columns) {
    return notes_.temporary<T>(rows, columns, columns);
  }

 private:
  void add_rule(size_t number, size_t rows, std::span<const std::byte> fields);
  void add_host_turn(Use use, std::span<std::byte> on_host, std::function<void()> work);
  /// Of the uses since the last entry.
  void add_entry(TapeEntry entry);
  Use factor_of(ConstWindow values);
  Program& program_for_notes();
  void send_notes(const Program& program);

  static inline thread_local Tape* current_ = nullptr;

  GpuUse use_;
  std::shared_ptr<cuda::Queue> queue_;
  TapeMemory memory_;
  Notes notes_;
  std::vector<std::pair<std::span<std::byte>, std::function<void()>>> host_work_;
  std::vector<std::pair<Use, Use>> rounded_;  ///< factors, and their copies in bfloat16 while those are up to date
  std::shared_ptr<std::byte> inbox_;          ///< a step's table, and then its load
  size_t inbox_bytes_ = 0;
  std::list<Program> programs_;  ///< the last to have run is first
};

/// Adds a rule to the tape that is being written, if there is one.
template <class Rule>
bool recorded(size_t rows, const Rule& rule) {
  Tape* const tape = Tape::current();
  if (tape != nullptr) tape->add(rows, rule);
  return tape != nullptr;
}

}  // namespace manywing
