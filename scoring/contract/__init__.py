"""The words that a protocol is written in: Benchmark, Target, Column, and the download of a truth."""
