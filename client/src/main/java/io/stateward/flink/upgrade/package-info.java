/// Replaces a running job with another, and rolls back if that is safe.
///
/// [UpgradeOperation] runs the steps of an [UpgradeRequest], reports each to an [UpgradeListener],
/// and returns an [UpgradeResult].
@NullMarked
package io.stateward.flink.upgrade;

import org.jspecify.annotations.NullMarked;
