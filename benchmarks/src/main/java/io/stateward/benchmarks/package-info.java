/// Benchmarks of Stateward against Flink and Hadoop baselines.
@NullMarked
package io.stateward.benchmarks;

import org.jspecify.annotations.NullMarked;
