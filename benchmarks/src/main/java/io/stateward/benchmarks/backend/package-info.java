/// End-to-end Flink jobs on Stateward's backend and on Flink's backends. `BackendBenchmark` starts
/// each `BenchmarkRun` in a new JVM, so that no run inherits JIT-compiled code or memory from
/// another.
@NullMarked
package io.stateward.benchmarks.backend;

import org.jspecify.annotations.NullMarked;
