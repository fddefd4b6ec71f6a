// The preloaded library's file, as bytes of scorch's own. library_file.cpp reads them.
__asm__(
    ".pushsection .rodata\n"
    ".globl scorch_preload_start, scorch_preload_end\n"
    ".balign 16\n"
    "scorch_preload_start: .incbin \"" PRELOAD_FILE
    "\"\n"
    "scorch_preload_end:\n"
    ".popsection\n");
