// The page's state, and the wiring between its parts.
