/// Predicts the result of a restore for each operator's state.
///
/// [RestoreCheck] takes a snapshot, a job description and [RestoreRules]. [StateAssignment]
/// computes which operator would receive which state, as Flink does after the rules are applied.
/// [OperatorMatcher] computes which operator should. The checks cover differences between the two
/// ([IdentityChecks]); max parallelism, files and formats ([MaxParallelismChecks],
/// [StorageChecks]); and the states in [ProbedStates] ([SchemaChecks], [TtlSettingChecks]). None
/// reads a row.
///
/// The [RestoreReport] has an [OperatorRestoreResult] for each operator and lists the
/// [RestoreFinding]s. If the rules map state, [MappedSnapshotWriter] writes the snapshot that Flink
/// restores instead of the original. [LatestSnapshotFinder] finds the newest snapshot in a
/// directory.
///
/// [RestoreValidator] applies all this to a planned job and reports to a [RestoreListener].
/// [RunOperation] runs a program whose jobs each pass through it.
@NullMarked
package io.stateward.savepoint.check;

import org.jspecify.annotations.NullMarked;
