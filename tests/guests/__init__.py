"""Live tests of scorch on other kernels and architectures, in emulated machines. Run them with `scripts/test guests`.

packages.py fetches, binaries.py compiles, image.py packs and qemu.py boots. guests.py is the table of which checks run
on which machine.
"""
