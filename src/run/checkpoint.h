#pragma once

#include "storage/node.h"
#include "training/loop.h"

namespace manywing {

/// `log` is log.jsonl up to here.
void write_checkpoint(const Snapshot& snapshot, const std::string& log, const Node& root);

// The model in the same file is read by `read_model`.
Record read_record(const Node& root);
Parameters read_best(const Node& root);
/// One array of the stage's state, straight into its place.
void read_state(const Node& root, const std::string& name, Window target);
std::string read_log(const Node& root);

Bytes serialize_record(const Record& record);
/// Throws InputError for bytes that are no record, or a newer one. It never allocates more than a multiple of their
/// length.
Record parse_record(const Bytes& bytes);

}  // namespace manywing
