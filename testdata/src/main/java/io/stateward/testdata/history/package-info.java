/// Fixtures for directories with several checkpoints. [SequenceCheckCluster] runs
/// [SequenceCheckJob], which verifies its own state, on unmodified Flink. [SyntheticJobDirectory]
/// creates the same layout without a job, using Flink's `_metadata` writer.
@NullMarked
package io.stateward.testdata.history;

import org.jspecify.annotations.NullMarked;
