scorch_module(tui USES annotate PRIVATE ncursesw tinfo)
# The macros of curses.h must not reach the other files.
set_source_files_properties(terminal.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
