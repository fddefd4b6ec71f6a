// From the name that a user gave to a descriptor, and back to that name in errors.
#pragma once

#include <string>

#include "base/file.h"

namespace scorch::perfdata {

/// Opens a recording's file, directory or pipe, and reads nothing from it. "-" is standard input.
Result<FileDescriptor> open_input(const std::string& path);

Failure cannot_read(const std::string& path, const Error& error);

}  // namespace scorch::perfdata
