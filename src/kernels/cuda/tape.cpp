#include "kernels/cuda/tape.h"

#include <cstring>

#include "core/errors.h"

namespace manywing {
namespace {

constexpr size_t kRuleAlignment = 16;

}  // namespace

std::string describe(const GpuUse& use) {
  constexpr std::array kNames{"float32", "TF32", "bfloat16"};
  return fmt::format("{} in {}", use.gpu->card().name, kNames.at(static_cast<size_t>(use.arithmetic)));
}

Tape::Tape(const GpuUse& use) : use_(use), queue_(use.gpu->borrow_queue()), memory_(*use.gpu, *queue_) {}

void Tape::add_entry(TapeEntry entry) {
  Outline& outline = notes_.outline;
  entry.uses = {outline.entries.empty() ? 0 : outline.entries.back().uses.end, outline.uses.size()};
  outline.entries.push_back(entry);
  for (const Use& use : entry.uses.of(outline.uses)) {
    if (use.mode != Use::Mode::kWrites) continue;
    std::erase_if(rounded_,
                  [&](const auto& known) { return known.first.start < use.end() && use.start < known.first.end(); });
  }
}

void Tape::add_rule(size_t number, size_t rows, std::span<const std::byte> fields) {
  std::vector<std::byte>& table = notes_.table;
  add_entry({.kind = TapeEntry::Kind::kRule, .uses = {}, .rule = number, .rows = rows, .place = table.size()});
  table.insert(table.end(), fields.begin(), fields.end());
  table.resize(rounded_up(table.size(), kRuleAlignment));
}

Use Tape::factor_of(ConstWindow values) {
  const Use use = Use::of(values, Use::Mode::kReads);
  if (use_.arithmetic != cuda::Arithmetic::kBfloat16) return use;
  for (const auto& [known, copy] : rounded_) {
    if (known == use) return copy;
  }
  // The matrix units want rows that start on multiples of 16 bytes.
  const auto copy = notes_.temporary<std::uint16_t>(values.rows, values.columns, rounded_up(values.columns, 8));
  add(values.rows, rules::RoundToBfloat16{values, copy});
  return rounded_.emplace_back(use, Use::of(copy, Use::Mode::kReads)).second;
}

void Tape::multiply(Factor a, Factor b, Window c, Write write) {
  if (c.rows == 0 || c.columns == 0) return;
  if (b.rows() == 0) return write == Write::kReplace ? add(c.rows, rules::Fill{c, 0}) : void();
  const Use left = factor_of(a.stored);
  const Use right = factor_of(b.stored);
  notes_.outline.uses.insert(notes_.outline.uses.end(), {left, right, Use::of(c, Use::Mode::kWrites)});
  add_entry({.kind = TapeEntry::Kind::kProduct,
             .uses = {},
             .transposes_left = a.transposed,
             .transposes_right = b.transposed,
             .adds = write == Write::kAdd});
}

void Tape::add_host_turn(Use use, std::span<std::byte> on_host, std::function<void()> work) {
  if (on_host.empty()) return;
  expect(use.bytes() == on_host.size(), "the host takes rows that have no gaps between them");
  notes_.outline.uses.push_back(use);
  add_entry({.kind = TapeEntry::Kind::kHost, .uses = {}});
  host_work_.emplace_back(on_host, std::move(work));
}

void Tape::run(const std::function<void()>& step) {
  notes_.clear();
  host_work_.clear();
  rounded_.clear();
  try {
    current_ = this;
    step();
    current_ = nullptr;
  } catch (...) {
    current_ = nullptr;
    throw;
  }
  Program& program = program_for_notes();
  if (use_.only_rehearses) return use_.gpu->note_need();
  memory_.move_to_gpu();
  send_notes(program);
  const auto on_host = [&](size_t index, std::byte* place) {
    const auto& [values, work] = host_work_[index];
    queue_->download(place, values);
    if (!work) return;
    work();
    queue_->upload(values, place);
  };
  use_.gpu->within_memory([&] { program.run(std::cref(on_host)); });
}

Program& Tape::program_for_notes() {
  constexpr size_t kMostPrograms = 4;
  if (const size_t bytes = notes_.table.size() + notes_.load.size(); bytes > inbox_bytes_ || !inbox_) {
    inbox_.reset();
    programs_.clear();
    inbox_ = use_.gpu->allocate(2 * bytes);
    inbox_bytes_ = 2 * bytes;
  }
  const auto known = std::ranges::find(programs_, notes_.outline, &Program::outline);
  if (known == programs_.begin() && known != programs_.end()) return *known;
  if (known != programs_.end()) {
    programs_.splice(programs_.begin(), programs_, known);
  } else {
    std::vector<std::byte*> places = memory_.place(notes_.outline.uses, [&] { programs_.clear(); });
    if (programs_.size() == kMostPrograms) programs_.pop_back();
    programs_.emplace_front(notes_.outline, std::move(places), inbox_.get(), use_.arithmetic, *use_.gpu, *queue_);
  }
  memory_.clear_scratch();  // Another program has had its own things there.
  return programs_.front();
}

void Tape::send_notes(const Program& program) {
  std::vector<std::byte>& table = notes_.table;
  program.bind(table);
  for (const auto& [field, place] : notes_.sent_fields) {
    const std::byte* const pointer = inbox_.get() + table.size() + place;
    std::memcpy(&table[field], &pointer, sizeof pointer);
  }
  // Each copy holds the queue up, so a small load travels with the table.
  constexpr size_t kSmallLoad = 32'000;
  const bool is_small = notes_.load.size() <= kSmallLoad;
  if (!is_small) queue_->upload(notes_.load, inbox_.get() + table.size());
  if (is_small) table.insert(table.end(), notes_.load.begin(), notes_.load.end());
  if (!table.empty()) queue_->upload(table, inbox_.get());
}

}  // namespace manywing
