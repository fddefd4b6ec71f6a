// Logs that travel over TCP.
#pragma once

#include <string>

#include "base/file.h"

namespace scorch::pmcstat {

/// HOST:PORT, as opposed to a file, whose name may start with / or . to hold a colon.
bool is_network_address(std::string_view name);

Result<FileDescriptor> connect_to(const std::string& address);

/// Ends the stream. A peer that left during the last writes shows only now.
Result<> finish_sending(int socket);

}  // namespace scorch::pmcstat
