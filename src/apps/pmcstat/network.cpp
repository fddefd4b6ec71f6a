#include "apps/pmcstat/network.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>

namespace scorch::pmcstat {

bool is_network_address(std::string_view name) {
  return !name.starts_with('/') && !name.starts_with('.') && name.find(':') != std::string_view::npos;
}

Result<FileDescriptor> connect_to(const std::string& address) {
  const size_t colon = address.rfind(':');
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);

  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host.c_str(), address.substr(colon + 1).c_str(), &hints, &found); code != 0) {
    return fail("cannot find {0}: {1}. If it is a file, write ./{0}.", address, gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);

  int error = 0;
  for (const addrinfo* peer = found; peer != nullptr; peer = peer->ai_next) {
    FileDescriptor socket(::socket(peer->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    // TCP_USER_TIMEOUT bounds both the wait for an answer and that for a peer that has stopped reading.
    constexpr int patience_ms = 30'000;
    setsockopt(socket.get(), IPPROTO_TCP, TCP_USER_TIMEOUT, &patience_ms, sizeof patience_ms);
    if (socket && connect(socket.get(), peer->ai_addr, peer->ai_addrlen) == 0) return socket;
    error = errno;
  }
  return fail("cannot connect to {}: {}. Start a listener there first, such as `nc -l PORT > log`.", address,
              system_message(error));
}

Result<> finish_sending(int socket) {
  constexpr int patience_ms = 1000;
  int error = shutdown(socket, SHUT_WR) == 0 ? 0 : ECONNRESET;
  pollfd closed{.fd = socket, .events = 0, .revents = 0};
  poll(&closed, 1, patience_ms);
  socklen_t size = sizeof error;
  if (error == 0) getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) return fail_system(error, "cannot write the recording");
  return {};
}

}  // namespace scorch::pmcstat
