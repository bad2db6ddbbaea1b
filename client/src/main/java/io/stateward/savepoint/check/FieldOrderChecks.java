package io.stateward.savepoint.check;

import io.stateward.flink.probe.ProbeResult;
import io.stateward.flink.probe.StateSchema;
import io.stateward.remedy.Remedy;
import io.stateward.savepoint.Operator;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.migrate.MigrationInput;
import io.stateward.savepoint.type.StoredType;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/// Finds fields that have moved within a `Row` or a class that Kryo serializes. Neither stores
/// field names, so the stored order comes from the operators of the job that wrote the snapshot.
///
/// @param snapshotJobResults by the id of the stored operator
record FieldOrderChecks(Map<String, ProbeResult> snapshotJobResults) {
  static final FieldOrderChecks NONE = new FieldOrderChecks(Map.of());

  /// Opens the operators of `snapshotJob` whose state in `snapshot` has such a type.
  static FieldOrderChecks probeSnapshotJob(
      @Nullable SnapshotJob snapshotJob, Snapshot snapshot, Duration timeout)
      throws IOException, InterruptedException {
    if (snapshotJob == null) {
      return NONE;
    }
    List<String> ids =
        snapshot.operators().stream()
            .filter(stored ->
                stored.states().stream()
                    .flatMap(ProbedStates::streamTypes)
                    .anyMatch(it -> it instanceof StoredType.Row || it instanceof StoredType.Kryo))
            .map(stored -> stored.id().toString())
            .toList();
    return new FieldOrderChecks(
        ProbedStates.probeEmptyOperators(
            snapshotJob.getDescription(), operator -> ids.contains(operator.id()), timeout));
  }

  /// Describes the first field of `current` that has another index in `stored`.
  Optional<String> findMovedField(Operator stored, StateSchema current) {
    return findMovedField(stored, current, _ -> true);
  }

  /// Returns a reason to reject a migration for each state in which a `Row`'s field has moved. A
  /// migration pairs those by index, and the fields of a Kryo class by name.
  List<String> listRowRejections(MigrationInput input) {
    var rejections = new ArrayList<String>();
    input
        .assignedById()
        .forEach((id, stored) -> {
          for (StateSchema state : listRegistered(input.probeResults().get(id))) {
            findMovedField(stored, state, type -> type.startsWith(StateSchema.ROW_PREFIX))
                .map(change ->
                    "Operator %s, state '%s': %s. Pair each moved field of the Row with %s, as in f1=f2."
                        .formatted(
                            stored.label(),
                            state.name(),
                            change,
                            Remedy.Hint.RENAME_FIELD.format()))
                .ifPresent(rejections::add);
          }
        });
    return rejections;
  }

  private Optional<String> findMovedField(
      Operator stored, StateSchema current, Predicate<String> isCompared) {
    return listRegistered(snapshotJobResults.get(stored.id().toString())).stream()
        .filter(current::hasSameName)
        .flatMap(previous -> previous.fieldOrders().entrySet().stream())
        .filter(order -> isCompared.test(order.getKey()))
        .flatMap(order ->
            describeMove(
                order.getValue(), current.fieldOrders().getOrDefault(order.getKey(), List.of()))
                .stream())
        .findFirst();
  }

  private static Optional<String> describeMove(List<String> previous, List<String> current) {
    return current.stream()
        .filter(name -> previous.contains(name) && previous.indexOf(name) != current.indexOf(name))
        .map(name ->
            "field %s was at index %d and is at index %d"
                .formatted(name, previous.indexOf(name), current.indexOf(name)))
        .findFirst();
  }

  private static List<StateSchema> listRegistered(@Nullable ProbeResult result) {
    return result instanceof ProbeResult.Opened opened ? opened.registered() : List.of();
  }
}
