/// The example jobs. They use only Flink's API, so they run on any state backend.
///
/// [DedupJob] drops duplicate orders and counts the others; [DedupJobV2] is its next version,
/// without the count. Both are built by [Orders]. The build packages them as `dedup.jar` and
/// `dedup-v2.jar`, in the same directory as the SQL equivalents from `src/main/examples`.
@NullMarked
package io.stateward.testdata.examples;

import org.jspecify.annotations.NullMarked;
