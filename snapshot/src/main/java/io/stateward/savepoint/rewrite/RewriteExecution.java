package io.stateward.savepoint.rewrite;

import static java.util.Objects.requireNonNull;

import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.metadata.KeyedHandle;
import io.stateward.savepoint.metadata.OperatorEntry;
import io.stateward.savepoint.metadata.SubtaskEntry;
import io.stateward.savepoint.value.UserClasses;
import io.stateward.savepoint.work.SnapshotOperation;
import io.stateward.savepoint.work.TaskRunner;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// One run of a plan's tasks. A first pass edits and writes each subtask. Where keys move to other
/// key groups it only sorts them, and a second pass merges the sorted records of each subtask. An
/// operator with an import is one task, which has threads of its own and needs no second pass.
///
/// Operators are identified by their index among the retained operators.
final class RewriteExecution {
  private final ResolvedEdits resolvedEdits;
  private final long[] matchCounts;
  private final List<SortedMap<Integer, SubtaskEntry>> subtasks = new ArrayList<>();
  private final Map<Integer, List<SortedRunFile>> runFilesByOperator = new HashMap<>();

  private RewriteExecution(ResolvedEdits resolvedEdits) {
    this.resolvedEdits = resolvedEdits;
    this.matchCounts = new long[resolvedEdits.summaries.size()];
    resolvedEdits.getPlans().forEach(_ -> subtasks.add(new TreeMap<>()));
  }

  static RewriteExecution runTasks(
      ResolvedEdits resolvedEdits,
      StateStreamFactory files,
      UserClasses classes,
      ProgressListener progress,
      TaskRunner taskRunner) {
    // A run that failed may have left counts.
    resolvedEdits.summaries.forEach(EditSummary::drainMatchCount);
    var execution = new RewriteExecution(resolvedEdits);
    var serializablePlan =
        new SerializablePlan(
            resolvedEdits, ReadProfileRemoval.findOperatorIds(resolvedEdits, classes, taskRunner));
    taskRunner.run(
        resolvedEdits.snapshot,
        classes,
        new EditOperation(serializablePlan, files),
        progress,
        execution::addEditResult);
    taskRunner.run(
        resolvedEdits.snapshot,
        classes,
        new MergeOperation(serializablePlan, files, execution.runFilesByOperator),
        progress,
        execution::addMergeResult);
    return execution;
  }

  /// Returns one summary line for each edit.
  ///
  /// @throws io.stateward.savepoint.io.SelectionException if an edit matched nothing
  List<String> formatSummary() {
    return IntStream.range(0, matchCounts.length)
        .filter(i -> resolvedEdits.summaries.get(i).hasLine())
        .mapToObj(i -> resolvedEdits.summaries.get(i).formatLine(matchCounts[i]))
        .toList();
  }

  long getMatchCount(EditSummary summary) {
    return matchCounts[resolvedEdits.summaries.indexOf(summary)];
  }

  List<OperatorEntry> getOperatorEntries() {
    List<OperatorPlan> plans = resolvedEdits.getPlans();
    return IntStream.range(0, plans.size())
        .mapToObj(i -> plans.get(i).target.withSubtasks(List.copyOf(subtasks.get(i).values())))
        .toList();
  }

  private void addEditResult(EditResult edited) {
    Arrays.setAll(matchCounts, i -> matchCounts[i] + edited.matches[i]);
    edited.subtasks.forEach(entry -> subtasks.get(edited.operator).put(entry.index(), entry));
    if (edited.sorted != null) {
      runFilesByOperator
          .computeIfAbsent(edited.operator, _ -> new ArrayList<>())
          .add(edited.sorted);
    }
  }

  private void addMergeResult(MergeResult merged) {
    Map<Integer, SubtaskEntry> entries = subtasks.get(merged.operator);
    entries.put(
        merged.subtask, requireNonNull(entries.get(merged.subtask)).withKeyedState(merged.state));
  }

  /// The serialized form of a plan, from which another process resolves the same edits again.
  private static final class SerializablePlan implements Serializable {
    private static final long serialVersionUID = 1L;

    private final Edits edits;
    private final HashMap<String, KafkaOffsets> kafkaOffsets;
    private final HashSet<String> idsWithoutReadProfiles;
    private final transient @Nullable ResolvedEdits resolved;

    SerializablePlan(ResolvedEdits resolvedEdits, Set<String> idsWithoutReadProfiles) {
      this.idsWithoutReadProfiles = new HashSet<>(idsWithoutReadProfiles);
      edits = resolvedEdits.edits;
      kafkaOffsets = new HashMap<>(resolvedEdits.kafkaOffsets);
      resolved = resolvedEdits;
    }

    ResolvedEdits resolveEdits(Snapshot snapshot) {
      ResolvedEdits result =
          resolved != null ? resolved : ResolvedEdits.of(snapshot, edits, kafkaOffsets);
      for (OperatorPlan plan : result.getPlans()) {
        plan.removesReadProfiles = idsWithoutReadProfiles.contains(plan.operator.id().toString());
      }
      return result;
    }
  }

  @SuppressWarnings("ArrayRecordComponent")
  private record EditResult(
      int operator, List<SubtaskEntry> subtasks, @Nullable SortedRunFile sorted, long[] matches)
      implements Serializable {}

  private record EditOperation(SerializablePlan serializablePlan, StateStreamFactory files)
      implements SnapshotOperation<EditResult> {
    @Override
    public List<Task<EditResult>> createTasks(Snapshot snapshot, UserClasses classes) {
      ResolvedEdits resolvedEdits = serializablePlan.resolveEdits(snapshot);
      List<Task<EditResult>> tasks = new ArrayList<>();
      List<OperatorPlan> plans = resolvedEdits.getPlans();
      for (int i = 0; i < plans.size(); i++) {
        int operatorIndex = i;
        OperatorPlan plan = plans.get(i);
        for (List<SubtaskEntry> batch : SubtaskRewriter.createBatches(plan)) {
          // A sequential operator is scheduled first: it takes longest, and its SQL condition may
          // be invalid.
          tasks.add(
              plan.isSequential() ? 0 : tasks.size(),
              new Task<>(
                  batch.stream().mapToLong(SubtaskEntry::getStateSize).sum(),
                  progressCounter -> {
                    try (var context =
                        RewriteTaskContext.open(
                            files, resolvedEdits.edits, classes, progressCounter)) {
                      var rewriter = new SubtaskRewriter(plan, context);
                      plan.getRowEdits().forEach(edit -> edit.beginTask(classes));
                      List<SubtaskEntry> written = rewriter.rewriteBatch(batch);
                      SortedRunFile sorted = rewriter.sortKeyedState(batch);
                      plan.getRowEdits().forEach(RowEdit::endTask);
                      long[] matches =
                          resolvedEdits.summaries.stream()
                              .mapToLong(EditSummary::drainMatchCount)
                              .toArray();
                      return new EditResult(operatorIndex, written, sorted, matches);
                    }
                  }));
        }
      }
      return tasks;
    }

    @Override
    public boolean usesSql() {
      return !serializablePlan.edits.imports.isEmpty()
          || !serializablePlan.edits.conditions.isEmpty()
          || !serializablePlan.edits.updates.isEmpty();
    }
  }

  private record MergeResult(int operator, int subtask, @Nullable KeyedHandle state)
      implements Serializable {}

  private record MergeOperation(
      SerializablePlan serializablePlan,
      StateStreamFactory files,
      Map<Integer, List<SortedRunFile>> sorted)
      implements SnapshotOperation<MergeResult> {
    @Override
    public List<Task<MergeResult>> createTasks(Snapshot snapshot, UserClasses classes) {
      List<OperatorPlan> plans = serializablePlan.resolveEdits(snapshot).getPlans();
      List<Task<MergeResult>> tasks = new ArrayList<>();
      new TreeMap<>(sorted)
          .forEach((operatorIndex, runs) -> {
            OperatorPlan plan = plans.get(operatorIndex);
            for (int subtask : IntStream.range(0, plan.operator.parallelism()).toArray()) {
              tasks.add(
                  new Task<>(
                      runs.stream().mapToLong(run -> run.getSubtaskLength(subtask)).sum(),
                      progressCounter -> {
                        try (var context =
                            RewriteTaskContext.open(
                                files, serializablePlan.edits, classes, progressCounter)) {
                          return new MergeResult(
                              operatorIndex,
                              subtask,
                              new SubtaskRewriter(plan, context).mergeKeyedState(runs, subtask));
                        }
                      }));
            }
          });
      return tasks;
    }
  }
}
