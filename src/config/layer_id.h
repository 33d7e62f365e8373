#pragma once

#include <array>
#include <string>

namespace manywing {

/// What an array does in its layer.
enum class Role {
  kWeight,
  kBias,
  kVisibleBias,
  kSigma,
  kVariances,
  kMean,
  kLogProbability,
  kCutPoints,
  kBins,
  kViewWeight
};

/// Names a layer, a task's head or a wing. Its path is that of model files and of `finetune.freeze`.
class LayerId {
 public:
  static LayerId of_view(const std::string& view, std::size_t depth = 0) {
    return LayerId("views/" + view + "/" + std::to_string(depth));
  }
  static LayerId joint(std::size_t depth) { return LayerId("joint/" + std::to_string(depth)); }
  static LayerId head(const std::string& task) { return LayerId("tasks/" + task); }
  static LayerId label_wing(const std::string& task) { return LayerId("tasks/" + task + "/wing"); }
  /// These three make the direct path.
  static LayerId components(const std::string& view) { return LayerId("direct/components/" + view); }
  static LayerId stand_in(const std::string& view) { return LayerId("direct/stand_ins/" + view); }
  static LayerId blend() { return LayerId("direct/blend"); }

  /// The same layer in one of several members.
  LayerId in_member(std::size_t member) const {
    LayerId own("members/" + std::to_string(member) + "/" + path_);
    own.part_ = part_;
    return own;
  }

  const std::string& path() const { return path_; }
  /// The path without the member.
  const std::string& part() const { return part_; }
  std::string path(Role role) const {
    constexpr std::array kNames{"weight",          "bias",       "visible_bias", "sigma",      "variances", "mean",
                                "log_probability", "cut_points", "bins",         "view_weight"};
    return path_ + "/" + kNames.at(static_cast<std::size_t>(role));
  }
  bool operator==(const LayerId&) const = default;

 private:
  explicit LayerId(std::string path) : path_(std::move(path)), part_(path_) {}

  std::string path_;
  std::string part_;
};

}  // namespace manywing
