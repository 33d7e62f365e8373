#pragma once

#include <memory>

#include "config/layer_id.h"
#include "core/matrix.h"
#include "core/random.h"

namespace manywing {

/// One learned array. Its address is stable but its values may move, so models keep a pointer to it and ask for the
/// values at each use.
class Parameter {
 public:
  Parameter(std::string path, Matrix values);
  Parameter(const Parameter& other) : Parameter(other.path_, Matrix(other.values())) {}
  Parameter& operator=(const Parameter&) = delete;

  /// In a model file, such as "views/bow/0/weight".
  const std::string& path() const { return path_; }
  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }
  size_t size() const { return rows_ * columns_; }
  Window values() { return {memory_.get(), rows_, columns_, columns_}; }
  ConstWindow values() const { return {memory_.get(), rows_, columns_, columns_}; }
  std::span<float> flat() { return values().flat(); }
  std::span<const float> flat() const { return values().flat(); }

 private:
  friend class ParameterStore;
  void take(Matrix values);

  std::string path_;
  size_t rows_;
  size_t columns_;
  std::shared_ptr<float> memory_;
};

struct ParameterShape {
  LayerId layer;
  Role role;
  size_t rows;
  size_t columns;
  double deviation = 0;  ///< of its normally distributed starting values

  std::string path() const { return layer.path(role); }
  /// Each depends only on `key`, the array's path and its place there.
  Matrix starting_values(Key key) const;
};

/// The arrays of a model, by path.
class Parameters {
 public:
  Parameters() = default;
  explicit Parameters(Arrays arrays);

  Parameter& at(const LayerId& layer, Role role) { return all_.at(layer.path(role)); }
  const Parameter& at(const LayerId& layer, Role role) const { return all_.at(layer.path(role)); }
  const Parameter& at(const std::string& path) const { return all_.at(path); }
  /// Null if the layer has no such array.
  const Parameter* find(const LayerId& layer, Role role) const;
  bool fits(const ParameterShape& shape) const;

  /// An array that exists keeps its address, and must have this shape.
  void set(const std::string& path, Matrix values);
  void set_all(const Parameters& source);

  bool empty() const { return all_.empty(); }
  auto begin() const { return all_.begin(); }
  auto end() const { return all_.end(); }
  auto begin() { return all_.begin(); }
  auto end() { return all_.end(); }

 private:
  std::map<std::string, Parameter> all_;
};

}  // namespace manywing
