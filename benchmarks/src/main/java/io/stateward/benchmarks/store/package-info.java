/// The typed API of `state-core`, without Flink, under JMH.
@NullMarked
package io.stateward.benchmarks.store;

import org.jspecify.annotations.NullMarked;
