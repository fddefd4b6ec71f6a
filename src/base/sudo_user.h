#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace scorch {

/// The user who ran this process as root through sudo, and who should own the files that it makes for them.
class SudoUser {
 public:
  /// Call it before the file takes its name. Nothing without sudo, or if this user could not have replaced what is at
  /// `path` in a sticky folder such as /tmp.
  static std::optional<SudoUser> for_new_file(const std::string& path);

  /// Gives the user a file that this process has created, if it lies where they could have created it themselves.
  /// Otherwise it stays root's. The descriptor decides, so changing a path meanwhile gains the user nothing.
  void give(int file) const;

 private:
  SudoUser(uid_t user, gid_t group) : user_(user), group_(group) {}

  bool may_create_in(int folder, const std::string& folder_path) const;

  uid_t user_;
  gid_t group_;
};

}  // namespace scorch
