#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace manywing {

struct Run;

/// One HTML page that needs no other file, and has no script.
std::string report_page(std::span<const Run> runs);

/// Whether there is no file, or one of our reports.
bool is_free_for_report(const std::filesystem::path& path);

/// Brings the folder's report.html up to date.
void write_report(const std::filesystem::path& folder, const std::string& data_file);

}  // namespace manywing
