/// Computes the ages and expiry times of a snapshot's rows.
///
/// [TtlAnalysis] makes one pass over the keyed rows, and returns a [StateAgeStatistics] for each
/// state that stores write timestamps.
@NullMarked
package io.stateward.savepoint.ttl;

import org.jspecify.annotations.NullMarked;
