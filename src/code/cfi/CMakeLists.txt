# Only the constants in dwarf.h are used.
pkg_check_modules(elfutils REQUIRED libdw)
scorch_module(cfi USES elf)
