#pragma once

#include <cstring>

#include "core/errors.h"
#include "core/matrix.h"

namespace manywing {

/// A message between ranks, or the content of a file.
using Bytes = std::string;

template <class T>
concept PlainValue = std::is_trivially_copyable_v<T>;

/// Appends the values without their number.
template <PlainValue T>
void pack_values(Bytes& bytes, std::span<const T> values) {
  if (!values.empty()) bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

template <PlainValue T>
void pack(Bytes& bytes, const T& value) {
  pack_values<T>(bytes, {&value, 1});
}

inline void pack(Bytes& bytes, const std::string& text) {
  pack(bytes, text.size());
  bytes += text;
}

template <PlainValue T>
void pack(Bytes& bytes, const std::vector<T>& values) {
  pack(bytes, values.size());
  pack_values<T>(bytes, values);
}

inline void pack(Bytes& bytes, const Matrix& matrix) {
  pack(bytes, matrix.rows());
  pack(bytes, matrix.columns());
  pack_values(bytes, matrix.flat());
}

inline void pack(Bytes& bytes, const Arrays& arrays) {
  pack(bytes, arrays.size());
  for (const auto& [name, matrix] : arrays) {
    pack(bytes, name);
    pack(bytes, matrix);
  }
}

/// Takes values out of a message in the order in which they were packed.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }

  template <PlainValue T>
  void take_values(std::span<T> values) {
    expect(values.size_bytes() <= rest_.size(), "a message between ranks is too short");
    if (!values.empty()) std::memcpy(values.data(), rest_.data(), values.size_bytes());
    rest_.remove_prefix(values.size_bytes());
  }

  template <class T>
  T take() {
    T value{};
    if constexpr (std::is_same_v<T, Matrix>) {
      const auto rows = take<size_t>();
      value = Matrix(rows, take<size_t>());
      take_values(value.flat());
    } else if constexpr (std::is_same_v<T, Arrays>) {
      for (auto count = take<size_t>(); count > 0; --count) {
        Matrix& matrix = value[take<std::string>()];
        matrix = take<Matrix>();
      }
    } else if constexpr (!PlainValue<T>) {
      value.resize(take<size_t>());
      take_values<typename T::value_type>(value);
    } else {
      take_values<T>({&value, 1});
    }
    return value;
  }

 private:
  std::string_view rest_;
};

}  // namespace manywing
