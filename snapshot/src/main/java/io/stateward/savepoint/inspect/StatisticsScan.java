package io.stateward.savepoint.inspect;

import static java.util.Objects.requireNonNull;

import io.stateward.savepoint.Operator;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.StatePartition;
import io.stateward.savepoint.io.DamagedSnapshotException;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.io.ValueTooLargeException;
import io.stateward.savepoint.read.ReadErrors;
import io.stateward.savepoint.read.RecordCursor;
import io.stateward.savepoint.read.RecordSplit;
import io.stateward.savepoint.value.UserClasses;
import io.stateward.savepoint.value.ValueDecoder;
import io.stateward.savepoint.work.SnapshotOperation;
import io.stateward.savepoint.work.TaskRunner;
import java.io.Serializable;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/// Rows and bytes by state, subtask, key group and key, from one pass over all records.
final class StatisticsScan implements SnapshotOperation<StatisticsScan.SplitStatistics> {
  private static final long serialVersionUID = 1L;

  /// The statistics of one split.
  @SuppressWarnings("ArrayRecordComponent")
  record SplitStatistics(
      List<StateStatisticsCollector.Counts> states, long[] keyGroups, ReadErrors errors)
      implements Serializable {}

  private StatisticsScan() {}

  static List<OperatorStatistics> run(
      Snapshot snapshot,
      UserClasses classes,
      ProgressListener progress,
      TaskRunner workers,
      ReadErrors faults) {
    Map<Operator, Totals> totals = new LinkedHashMap<>();
    var decoder = new ValueDecoder(snapshot.usable(classes));
    snapshot.operators().forEach(operator -> totals.put(operator, new Totals(operator, decoder)));
    Iterator<RecordSplit> splits = RecordSplit.ofSnapshot(snapshot).iterator();
    workers.run(
        snapshot,
        classes,
        new StatisticsScan(),
        progress,
        statistics -> {
          RecordSplit split = splits.next();
          requireNonNull(totals.get(split.operator())).add(split, statistics);
          faults.addAll(statistics.errors);
        });
    return totals.values().stream().map(Totals::toStatistics).toList();
  }

  @Override
  public List<Task<SplitStatistics>> createTasks(Snapshot snapshot, UserClasses classes) {
    return RecordSplit.ofSnapshot(snapshot).stream()
        .map(split ->
            new Task<SplitStatistics>(
                split.bytes(),
                progressCounter -> {
                  SplitStatistics statistics = scanSplit(split, new ValueDecoder(classes));
                  progressCounter.accept(split.bytes());
                  return statistics;
                }))
        .toList();
  }

  private static SplitStatistics scanSplit(RecordSplit split, ValueDecoder decoder) {
    Map<String, StateStatisticsCollector> states = new LinkedHashMap<>();
    var faults = new ReadErrors();
    long[] keyGroups = new long[split.keyGroups().size()];
    int first = split.keyGroups().start();
    try (RecordCursor records = split.openCursor(_ -> true, decoder, faults::add)) {
      StateStatisticsCollector collector = null;
      while (records.next()) {
        if (collector == null || !records.isCurrentState(collector.state)) {
          collector =
              states.computeIfAbsent(
                  records.state().identity(),
                  _ -> new StateStatisticsCollector(records.state(), decoder));
        }
        try {
          long size = collector.add(records);
          if (keyGroups.length > 0) {
            keyGroups[records.keyGroup() - first] += size;
          }
        } catch (DamagedSnapshotException | ValueTooLargeException e) {
          records.reportError(e);
        }
      }
    }
    return new SplitStatistics(
        states.values().stream().map(StateStatisticsCollector::finish).toList(), keyGroups, faults);
  }

  private static final class Totals {
    private final Operator operator;
    private final Map<String, StateStatisticsCollector> states = new LinkedHashMap<>();
    private final ValueDecoder decoder;
    private final long[] subtasks;
    private final long[] keyGroups;

    Totals(Operator operator, ValueDecoder decoder) {
      this.decoder = decoder;
      this.operator = operator;
      subtasks = new long[operator.parallelism()];
      keyGroups = new long[operator.keyType() == null ? 0 : operator.maxParallelism()];
      operator
          .states()
          .forEach(
              state -> states.put(state.identity(), new StateStatisticsCollector(state, decoder)));
    }

    /// Creates the collector for timers in raw keyed state that are not listed without the job's
    /// classes.
    private StateStatisticsCollector createUnlistedStateCollector(
        RecordSplit split, String identity) {
      try (RecordCursor records =
          split.openCursor(state -> state.identity().equals(identity), decoder, _ -> {})) {
        records.next();
        return new StateStatisticsCollector(records.state(), decoder);
      }
    }

    void add(RecordSplit split, SplitStatistics statistics) {
      for (StateStatisticsCollector.Counts counts : statistics.states) {
        states
            .computeIfAbsent(
                counts.identity(), identity -> createUnlistedStateCollector(split, identity))
            .addAll(counts);
        subtasks[split.subtask()] += counts.bytes();
      }
      for (int i = 0; i < statistics.keyGroups.length && keyGroups.length > 0; i++) {
        keyGroups[split.keyGroups().start() + i] += statistics.keyGroups[i];
      }
    }

    OperatorStatistics toStatistics() {
      boolean keyedRead =
          operator.parts().stream().noneMatch(StatePartition.Unsupported.class::isInstance);
      return new OperatorStatistics(
          operator,
          states.values().stream()
              .map(collector ->
                  collector.toStatistics(keyedRead || !collector.state.kind().isKeyed()))
              .toList(),
          new Skew(subtasks),
          keyGroups.length == 0 ? null : new Skew(keyGroups));
    }
  }
}
