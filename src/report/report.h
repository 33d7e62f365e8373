#pragma once

#include "report/html.h"
#include "report/row_map.h"
#include "report/run.h"

namespace manywing {

/// One HTML page that needs no other file, and has no script.
std::string report_page(std::span<const Run> runs);

/// The points of its map.
std::string map_csv(const Run& run);

extern const FileKind kReportFile;

/// Brings the page of one run up to date.
void write_report(const fs::path& folder, const Dataset& data, const fs::path& page);

// Runs that differ only in their seed count as one group.

extern const FileKind kComparisonFile;

/// A row for each group: the settings that differ, and each figure's mean and sample deviation.
std::string comparison_csv(std::span<const Run> runs);
/// The same with a column for each group, and the runs' curves on common axes.
Html comparison_sections(std::span<const Run> runs);

/// A sentence that names the best settings by their mean on the validation rows, or says why none can be named. Empty
/// unless runs with different settings have finished.
std::string best_by_validation(std::span<const Run> runs);

}  // namespace manywing
