#pragma once

#include <cstring>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/errors.h"

namespace manywing {

/// A message between ranks, or the content of a file.
using Bytes = std::string;

template <class T>
void pack(Bytes& bytes, std::span<const T> values) {
  if (!values.empty()) bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

template <class T>
void pack_value(Bytes& bytes, const T& value) {
  pack(bytes, std::span<const T>(&value, 1));
}

/// Takes values out of a message in the order in which they were packed.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }

  template <class T>
  void take(std::span<T> values) {
    expect(values.size_bytes() <= rest_.size(), "a message between ranks is too short");
    if (!values.empty()) std::memcpy(values.data(), rest_.data(), values.size_bytes());
    rest_.remove_prefix(values.size_bytes());
  }

  template <class T>
  T value() {
    T result{};
    take(std::span<T>(&result, 1));
    return result;
  }

 private:
  std::string_view rest_;
};

}  // namespace manywing
