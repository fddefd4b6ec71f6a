"""Samples in the kernel and its modules."""
HASH_MODULES = ("md4", "rmd160", "wp512")
MODULES = ("af_alg", "algif_hash", *HASH_MODULES)
