#include <cstdio>

#include "base/output.h"
#include "manual/manual.h"

namespace scorch::manual {
namespace {

Result<> write_generated(const std::string& path, const std::string& text) {
  SCORCH_ASSIGN(Output output, Output::create(path));
  output.write(text);
  return output.finish();
}

Result<> generate(std::span<char*> arguments) {
  if (arguments.size() != 4) return fail("give the paths of the man page and of the bash and zsh completions");
  const std::vector<cli::Command> commands = cli::all_commands();
  SCORCH_TRY(write_generated(arguments[1], man_page(commands)));
  SCORCH_TRY(write_generated(arguments[2], bash_completion(commands)));
  return write_generated(arguments[3], zsh_completion(commands));
}

}  // namespace
}  // namespace scorch::manual

int main(int argc, char** argv) {
  const scorch::Result<> done = scorch::manual::generate({argv, static_cast<size_t>(argc)});
  if (!done) fmt::print(stderr, "scorch_manual: {}\n", done.error().message);
  return done ? 0 : 1;
}
