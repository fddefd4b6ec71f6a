scorch_tests(ingest THREADED USES ingest)
