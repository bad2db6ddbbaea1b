package io.stateward.savepoint.inspect;

import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.read.ReadErrors;
import io.stateward.savepoint.value.UserClasses;
import io.stateward.savepoint.work.TaskRunner;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// The result of the `inspect` command.
///
/// @param scans one for each operator, in order; empty without a scan
/// @param faults the read errors, because of which states or scanned rows are missing
public record Inspection(
    Snapshot snapshot,
    List<OperatorStatistics> scans,
    List<InspectionWarning> advice,
    ReadErrors faults) {

  /// Reads only `_metadata` and the headers of the state files.
  public static Inspection of(Snapshot snapshot) {
    var faults = new ReadErrors();
    snapshot.operators().forEach(operator -> operator.problems().forEach(faults::add));
    return new Inspection(snapshot, List.of(), InspectionWarning.findWarnings(snapshot), faults);
  }

  /// Also reads every record, on all cores.
  public static Inspection scan(Snapshot snapshot, UserClasses classes, ProgressListener progress) {
    return scan(snapshot, classes, progress, TaskRunner.LOCAL);
  }

  /// Also reads every record, on `workers`.
  public static Inspection scan(
      Snapshot snapshot, UserClasses classes, ProgressListener progress, TaskRunner workers) {
    Inspection headersOnly = of(snapshot);
    return new Inspection(
        snapshot,
        StatisticsScan.run(snapshot, classes, progress, workers, headersOnly.faults),
        headersOnly.advice,
        headersOnly.faults);
  }

  /// Returns the statistics of the operator at `index`, or null without a scan.
  public @Nullable OperatorStatistics scanOf(int index) {
    return scans.isEmpty() ? null : scans.get(index);
  }
}
