// Even when it is linked statically, glibc loads the machine's plug-ins to look up names and to convert text. Those
// belong to another version of glibc, and can crash this one. This file keeps it to what it has built in.
#include <langinfo.h>
#include <nss.h>

#include <clocale>
#include <string_view>

namespace {

/// Overrides /etc/nsswitch.conf, which may name plug-ins such as `systemd` and `sss`.
[[gnu::constructor]] void use_built_in_name_services() {
  for (const char* database : {"passwd", "group", "initgroups", "services"}) {
    __nss_configure_lookup(database, "files");
  }
  __nss_configure_lookup("hosts", "files dns");
}

}  // namespace

// The linker's --wrap sends calls of `setlocale` to the second of these, and gives the original the first name.
extern "C" char* __real_setlocale(int category, const char* name);

/// Only UTF-8 and ASCII need no plug-in, so a locale with any other encoding becomes the C locale.
extern "C" char* __wrap_setlocale(int category, const char* name) {
  char* chosen = __real_setlocale(category, name);
  if (chosen == nullptr || name == nullptr || std::string_view(nl_langinfo(CODESET)) == "UTF-8") return chosen;
  return __real_setlocale(category, "C");
}
