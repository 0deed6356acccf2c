"""Speed and memory beside the peers. Run with `make bench`; docs/benchmarks.md gives the method."""
