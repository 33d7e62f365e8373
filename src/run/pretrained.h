#pragma once

#include "storage/files.h"
#include "trained/trained_model.h"

namespace manywing {

struct Pretrained {
  TrainedModel model;
  fs::path file;  ///< that it came from
  Words warnings{};
};

/// The model of a file or a run folder as pretraining left it, whose settings therefore say that it is not fine-tuned.
/// A fine-tuned one is replaced by the checkpoint at that point of its run. If there is none, it stays as it is.
Pretrained load_pretrained(const fs::path& path);

}  // namespace manywing
