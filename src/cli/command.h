#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace manywing {

inline constexpr int kExitInputError = 2;
inline constexpr int kExitStopped = 75;

/// A flag such as "--out", or a positional argument such as "CONFIG".
struct Option {
  std::string name;
  std::string value_name;
  std::string help;
  std::variant<bool*, std::size_t*, std::string*, std::vector<std::string>*> target;
  bool required = false;
};

/// One verb. Only main.cpp knows the parser, whose header takes long to compile.
class Command {
 public:
  virtual ~Command() = default;
  virtual std::string name() const = 0;
  virtual std::string summary() const = 0;
  virtual std::vector<Option> options() = 0;
  /// Returns the exit code.
  virtual int run() = 0;
};

std::unique_ptr<Command> train_command();
std::unique_ptr<Command> evaluate_command();
std::unique_ptr<Command> embed_command();
std::unique_ptr<Command> predict_command();
std::unique_ptr<Command> inspect_command();
std::unique_ptr<Command> generate_command();
std::unique_ptr<Command> import_command();
std::unique_ptr<Command> init_command();
std::unique_ptr<Command> search_command();
std::unique_ptr<Command> report_command();

/// Prints the error on stderr, and returns the exit code that goes with it.
int report(const std::exception& error);
int exit_code_of(const std::exception& error);

/// Refuses a flag's value that is neither empty nor among the choices.
void require_one_of(const std::string& flag, const std::string& value, const std::vector<std::string>& choices);
/// Refuses an output that is one of the command's own inputs.
void require_distinct(const std::string& out, const std::vector<std::string>& inputs);

}  // namespace manywing
