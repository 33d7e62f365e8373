#pragma once

#include "core/exact_sum.h"
#include "core/rows.h"

namespace manywing {

/// How an entry of a tape uses some memory, which is named by its address on the host.
struct Use {
  enum class Mode : std::uint8_t { kReads, kWrites, kAddsTo };

  std::uintptr_t start;
  size_t rows;
  size_t width;   ///< in bytes
  size_t stride;  ///< likewise
  size_t field;   ///< where its pointer is in the table of rules
  Mode mode;
  bool by_row;  ///< whether each of the entry's rows touches only that row of this

  template <class T>
  static Use of(BasicWindow<T> window, Mode mode, bool by_row = false, size_t field = 0) {
    return {reinterpret_cast<std::uintptr_t>(window.data),
            window.rows,
            window.columns * sizeof(T),
            std::max(window.stride, window.columns) * sizeof(T),
            field,
            mode,
            by_row};
  }

  size_t bytes() const { return (rows - 1) * stride + width; }
  std::uintptr_t end() const { return start + bytes(); }
  bool operator==(const Use&) const = default;
};

/// A rule, a product, or work of the host.
struct TapeEntry {
  enum class Kind : std::uint8_t { kRule, kProduct, kHost };

  Kind kind;
  Range uses;  ///< a product has its left factor, its right one and its result
  size_t rule = 0;
  size_t rows = 0;
  size_t place = 0;  ///< of the rule in the table
  bool transposes_left = false;
  bool transposes_right = false;
  bool adds = false;

  bool operator==(const TapeEntry&) const = default;
};

/// What a step does, without its numbers. Steps with the same outline share a graph.
struct Outline {
  std::vector<TapeEntry> entries;
  std::vector<Use> uses;

  std::span<const Use> uses_of(size_t entry) const { return entries[entry].uses.of(uses); }
  bool operator==(const Outline&) const = default;
};

/// One step, as it is written down.
struct Notes {
  /// Addresses from here on name memory that only the GPU has.
  static constexpr std::uintptr_t kFirstTemporary = std::uintptr_t{1} << 62;

  template <class T>
  BasicWindow<T> temporary(size_t rows, size_t columns, size_t stride) {
    auto* const name = reinterpret_cast<T*>(next_temporary);  // NOLINT(performance-no-int-to-ptr)
    next_temporary += rounded_up(rows * stride * sizeof(T), 256);
    return {name, rows, columns, stride};
  }

  /// It keeps its memory for the next step.
  void clear() {
    outline.entries.clear();
    outline.uses.clear();
    table.clear();
    load.clear();
    sent.clear();
    sent_fields.clear();
    next_temporary = kFirstTemporary;
  }

  /// Some of the host's memory, which goes to the GPU with the step.
  struct Sent {
    std::span<const std::byte> bytes;
    size_t place;  ///< in `load`
  };

  Outline outline;
  std::vector<std::byte> table;  ///< the rules, one after another
  std::vector<std::byte> load;
  std::vector<Sent> sent;
  std::vector<std::pair<size_t, size_t>> sent_fields;  ///< a pointer's place in the table, and its target's in `load`
  std::uintptr_t next_temporary = kFirstTemporary;
};

/// What a rule's `list` is given. Each window must be a field of the rule, and may be empty.
class Uses {
 public:
  /// The rule has so many `rows`, and is about to join the table.
  Uses(Notes& notes, const void* rule, size_t rows) : notes_(&notes), rule_(rule), rows_(rows) {}

  /// Each of the rule's rows reads only that row.
  Uses& reads(auto& window) { return note(window, Use::Mode::kReads, true); }
  Uses& reads(Rows& rows);
  /// The same, and it may write there.
  Uses& writes(auto& window) { return note(window, Use::Mode::kWrites, true); }
  /// Any row may read anything. If nothing in the step writes there, it must stay the same from step to step.
  Uses& reads_all(auto& window) { return note(window, Use::Mode::kReads, false); }
  Uses& writes_all(auto& window) { return note(window, Use::Mode::kWrites, false); }
  Uses& adds_to(ExactSum*& sum) {
    notes_->outline.uses.push_back(Use::of(as_row(std::span(sum, 1)), Use::Mode::kAddsTo, false, place_of(&sum)));
    return *this;
  }
  /// For what `as_scratch` gave.
  template <class T>
  Uses& scratch(BasicWindow<T>& window) {
    window = notes_->temporary<T>(rows_, window.columns, window.columns);
    return writes(window);
  }
  /// For what the host has just made. It must not change for the rest of the step.
  template <class T>
  Uses& sends(BasicWindow<const T>& window) {
    if (window.rows == 0 || window.columns == 0) return *this;
    send(std::as_bytes(std::span(window.data, (window.rows - 1) * window.stride + window.columns)), &window.data);
    return *this;
  }

 private:
  template <class T>
  Uses& note(BasicWindow<T>& window, Use::Mode mode, bool by_row) {
    if (window.rows > 0 && window.columns > 0)
      notes_->outline.uses.push_back(Use::of(window, mode, by_row, place_of(&window.data)));
    return *this;
  }
  void send(std::span<const std::byte> bytes, const void* field);
  size_t place_of(const void* field) const {
    return notes_->table.size() + (static_cast<const std::byte*>(field) - static_cast<const std::byte*>(rule_));
  }

  Notes* notes_;
  const void* rule_;
  size_t rows_;
};

}  // namespace manywing
