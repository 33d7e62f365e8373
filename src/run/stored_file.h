#pragma once

#include "storage/node.h"
#include "trained/trained_model.h"
#include "training/loop.h"

namespace manywing {

/// A model or a checkpoint that only the root can open. All ranks call each function, and get what the root reads.
class StoredFile {
 public:
  /// `find` runs on the root.
  static std::optional<StoredFile> share(const std::function<std::optional<Node>()>& find, Collective& collective);

  const std::string& name() const { return name_; }
  /// Without its parameters.
  TrainedModel description() const;
  Parameters parameters(const TrainedModel& described) const;

  // Of a checkpoint.
  Progress progress() const;
  std::string log() const;

 private:
  explicit StoredFile(Collective& collective) : collective_(&collective) {}

  Collective* collective_;
  std::string name_;
  std::optional<Node> root_;
};

}  // namespace manywing
