#pragma once

#include <memory>
#include <mutex>
#include <optional>

namespace manywing {

/// A value that is made when it is first needed, by whichever thread needs it. Copies share it.
template <class T>
class Lazy {
 public:
  template <class Make>
  const T& get(const Make& make) const {
    const std::scoped_lock lock(state_->mutex);
    return state_->value ? *state_->value : state_->value.emplace(make());
  }

  bool is_made() const {
    const std::scoped_lock lock(state_->mutex);
    return state_->value.has_value();
  }

 private:
  struct State {
    std::mutex mutex;
    std::optional<T> value;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace manywing
