#pragma once

#include "storage/node.h"
#include "training/loop.h"

namespace manywing {

/// `log` is log.jsonl up to here.
Bytes seal_checkpoint(const Snapshot& snapshot, const std::string& log);

// The model in the same file is read by `read_model`.
Record read_record(const Node& root);
Progress read_progress(const Node& root);
std::string read_log(const Node& root);

Bytes serialize_record(const Record& record);
/// Throws InputError for bytes that are no record, or a newer one. It never allocates more than a multiple of their
/// length.
Record parse_record(const Bytes& bytes);

}  // namespace manywing
