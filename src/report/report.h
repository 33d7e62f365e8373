#pragma once

#include <span>
#include <string>

#include "data/dataset.h"
#include "storage/files.h"

namespace manywing {

struct Run;

/// One HTML page that needs no other file, and has no script.
std::string report_page(std::span<const Run> runs);

extern const FileKind kReportFile;

/// Brings the page of one run up to date.
void write_report(const fs::path& folder, const Dataset& data, const fs::path& page);

}  // namespace manywing
