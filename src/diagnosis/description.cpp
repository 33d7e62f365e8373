#include "core/text.h"
#include "diagnosis/findings.h"

namespace manywing {
namespace {

std::string short_time(double seconds) {
  return seconds < 1e-3 ? fmt::format("{:.1f} microseconds", 1e6 * seconds) : fmt::format("{:.1f} ms", 1e3 * seconds);
}

std::string table_of_hosts(const std::vector<Host>& hosts) {
  using Figure = RankFindings::Figures;
  std::vector<Words> rows{{"host", "ranks", "cores", "threads", "memory", "tiles", "OpenBLAS", "kernels"}};
  for (const Host& host : hosts) {
    rows.push_back({host.first().host, std::to_string(host.ranks.size()),
                    std::to_string(host.count(&RankFindings::cores)), std::to_string(host.least(&Figure::threads)),
                    format_bytes(host.least(&Figure::memory_bytes)),
                    fmt::format("{:.1f}", host.least(&Figure::tile_rate) / 1e9),
                    fmt::format("{:.1f}", host.least(&Figure::blas_rate) / 1e9), host.first().kernels});
  }
  return aligned(rows) +
         "The threads and the memory are those of one rank. The speeds of a product are in GFLOP/s for one thread.\n";
}

std::string describe_folder(const FolderFindings& folder) {
  constexpr std::array kLocks{"It locks", "It locks only within a host", "It does not lock"};
  return fmt::format("The run folder is in {} ({}), with {} free. {}, and {}; writing {} takes {}.\n",
                     printable(folder.path.string()), folder.file_system, format_bytes(folder.free_bytes),
                     kLocks.at(static_cast<size_t>(folder.locks)), folder.syncs ? "it syncs" : "it does not sync",
                     format_bytes(kTrialBytes), short_time(folder.write_seconds));
}

}  // namespace

Words said_of_hosts(const std::vector<Host>& hosts, std::string (*say)(const Host&)) {
  std::map<std::string, Words> names;
  for (const Host& host : hosts) names[say(host)].push_back(host.first().host);
  names.erase("");
  Words sentences;
  for (const auto& [said, where] : names)
    sentences.push_back(where.size() == hosts.size() ? said : fmt::format("On {}: {}", shown(where), said));
  return sentences;
}

std::string describe(const Findings& findings) {
  std::string text =
      fmt::format("{}\n\n{} on {}:\n{}\n", findings.hosts[0].first().build, counted(findings.ranks, "rank"),
                  counted(findings.hosts.size(), "host"), table_of_hosts(findings.hosts));
  if (findings.ranks > 1) {
    text +=
        fmt::format("An allreduce takes {} for one number, and {} for {}.\n", short_time(findings.small_sum_seconds),
                    short_time(findings.large_sum_seconds), format_bytes(kTrialBytes));
  }
  for (const std::string& gpus : said_of_hosts(findings.hosts, [](const Host& host) { return host.first().gpus; }))
    text += gpus + "\n";
  text += describe_folder(findings.folder);
  const Words remedies = remedies_for(findings);
  text += remedies.empty() ? "\nThere is nothing to change.\n" : "\nWhat to change:\n";
  for (const std::string& remedy : remedies) text += fmt::format("- {}\n", remedy);
  return text;
}

}  // namespace manywing
