#pragma once

#include "support/programs.h"

namespace scorch::test {

/// Builds tests/workloads/namesakes.cpp as `name`, and returns the path of a recording of its page faults.
inline std::string record_namesakes(const ScratchFolder& folder, const std::string& name,
                                    const std::string& compiler = "g++", const Arguments& flags = {}) {
  Arguments build = {compiler,
                     "-O2",
                     "-g",
                     "-o",
                     folder / name,
                     source_path("tests/workloads/namesakes.cpp"),
                     source_path("tests/workloads/namesakes_other.cpp")};
  build.insert(build.end(), flags.begin(), flags.end());
  output_of(build);
  std::string file = folder / (name + ".data");
  output_of(scorch({"record", "-e", "page-faults:u", "-c", "1", "-o", file, "--", folder / name}));
  return file;
}

}  // namespace scorch::test
