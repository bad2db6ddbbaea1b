package io.stateward.flink.probe;

import io.stateward.flink.job.RootCauseFormatter;
import io.stateward.flink.probe.KeyedTrialBackend.RestoredState;
import io.stateward.flink.probe.OperatorSample.HeapKeyGroup;
import io.stateward.flink.probe.OperatorSample.Row;
import io.stateward.flink.probe.OperatorSample.StateSample;
import io.stateward.flink.probe.ProbeResult.Comparison;
import io.stateward.flink.probe.ProbeResult.CompatibilityResult;
import io.stateward.flink.probe.RowVerifier.KeyGroupMismatchException;
import io.stateward.flink.probe.RowVerifier.Mode;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Predicate;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.hashmap.HashMapStateBackend;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.StateMigrationException;
import org.apache.flink.util.function.RunnableWithException;

/// Restores one operator's sample.
///
/// 1. Rows that Flink would read with the stored serializers are read with them here first, because
///    Flink does not check that a read consumes the whole value.
/// 2. The job's backend restores the rows, and each state is registered with the job's serializers.
/// 3. The backend's rows are read with those serializers, and must survive a round trip.
///
/// The operator itself never receives the rows: on a restore, its `initializeState` might commit
/// the transactions that they name.
final class TrialRestore {
  private final OperatorSample sample;
  private final RegisteredStates registered;
  private final List<Comparison> comparisons;
  private final Environment environment;
  private final ClassLoader classLoader;
  private final TrialWatchdog watchdog;

  /// The first failure of each state, by state index.
  private final Map<Integer, TrialFailure> failures = new ConcurrentSkipListMap<>();

  TrialRestore(
      OperatorSample sample,
      RegisteredStates registered,
      List<Comparison> comparisons,
      Environment environment,
      Duration timeout) {
    this.sample = sample;
    this.registered = registered;
    this.comparisons = comparisons;
    this.environment = environment;
    classLoader = environment.getUserCodeClassLoader().asClassLoader();
    watchdog = new TrialWatchdog(timeout);
  }

  /// Returns at most one failure for each state.
  List<TrialFailure> restoreSample(TrialRequest request) throws InterruptedException {
    RunnableWithException trial =
        () ->
            DeserializationGuard.callGuarded(
                classLoader,
                () -> {
                  if (request.bypassesRocksDb() && hasUnchangedKeyedStates()) {
                    verifyUnchangedStates();
                  } else {
                    restoreStates(loadBackend(request), addHeapRows());
                  }
                  return true;
                });
    watchdog.runTrial(() -> runStep(TrialFailure.ALL_STATES, trial)).ifPresent(this::addFailure);
    return List.copyOf(failures.values());
  }

  private StateBackend loadBackend(TrialRequest request) {
    try {
      return registered.keyed().isEmpty()
          ? new HashMapStateBackend()
          : TrialBackendLoader.startLoading(request).get();
    } catch (Exception e) {
      addFailure(
          new TrialFailure(
              TrialFailure.ALL_STATES,
              TrialFailure.Type.NOT_TRIED,
              "the job's backend could not be loaded, so the heap backend was used: "
                  + RootCauseFormatter.formatRootCause(e)));
      return new HashMapStateBackend();
    }
  }

  /// Whether each keyed state was written by the serializers that the job has registered for it.
  private boolean hasUnchangedKeyedStates() throws IOException {
    List<StateSchema> schemas = registered.listSchemas();
    return sample.heapKeyGroups().isEmpty()
        && comparisons.stream().allMatch(it -> it.compatibility() == CompatibilityResult.COMPATIBLE)
        && sample.states().stream()
            .filter(state -> state.schema().keyed())
            .allMatch(state -> state.hasSerializersOf(schemas));
  }

  private void verifyUnchangedStates() throws Exception {
    var operatorStates = new ArrayList<StateSample>();
    for (StateSample state : sample.states()) {
      if (state.schema().keyed()) {
        runStep(state.stateIndex(), () -> verifyUnchangedState(state));
      } else {
        operatorStates.add(state);
      }
    }
    restoreStates(new HashMapStateBackend(), operatorStates);
  }

  private void verifyUnchangedState(StateSample state) throws IOException {
    StateSerializers serializers =
        StateSerializers.of(
            registered.findState(state.schema()).orElseThrow(),
            Objects.requireNonNull(registered.keySerializer()).duplicate());
    verifyRows(new RestoredState(serializers, state.rows()), Mode.ROUND_TRIP_AND_KEY_BYTES);
  }

  private void restoreStates(StateBackend backend, List<StateSample> states) throws Exception {
    boolean heap = backend instanceof HashMapStateBackend;
    var batches = new ArrayList<List<StateSample>>();
    for (StateSample state : states) {
      if (isSkipped(state.stateIndex())) {
        continue;
      }
      runStep(
          state.stateIndex(),
          () -> {
            boolean isRegistered = registered.findState(state.schema()).isPresent();
            StateSample verified =
                heap || !isRegistered || needsStoredSerializers(state) ? readStored(state) : state;
            if (isRegistered && state.schema().keyed()) {
              addToBatch(batches, verified, heap);
            } else if (isRegistered) {
              restoreOperatorState(verified);
            }
          });
    }
    for (List<StateSample> batch : batches) {
      runStep(
          heap ? batch.getFirst().stateIndex() : TrialFailure.ALL_STATES,
          () -> restoreKeyedStates(backend, batch, heap));
    }
  }

  /// States share a RocksDB instance, which is slow to open. The heap backend runs serializers
  /// while it is restored, so one backend for each state identifies the state that fails.
  private static void addToBatch(List<List<StateSample>> batches, StateSample state, boolean heap) {
    for (List<StateSample> batch : batches) {
      if (!heap && batch.stream().noneMatch(it -> it.schema().hasSameName(state.schema()))) {
        batch.add(state);
        return;
      }
    }
    batches.add(new ArrayList<>(List.of(state)));
  }

  /// Returns the states of the sample, including the rows of its heap key groups.
  private List<StateSample> addHeapRows() throws IOException {
    if (sample.heapKeyGroups().isEmpty()
        || sample.states().stream().anyMatch(state -> isSkipped(state.stateIndex()))) {
      return sample.states();
    }
    var serializers = new ArrayList<StateSerializers>();
    var states = new ArrayList<StateSample>();
    for (StateSample state : sample.states()) {
      serializers.add(StateSerializers.restore(state, classLoader));
      states.add(state.withRows(new ArrayList<>(state.rows())));
    }
    for (HeapKeyGroup keyGroup : sample.heapKeyGroups()) {
      watchdog.startStateStep(TrialFailure.ALL_STATES);
      var parser = new HeapKeyGroupParser(keyGroup);
      try {
        parser.parseRows(serializers, states.stream().map(StateSample::rows).toList());
      } catch (Throwable failure) {
        addFailure(states.get(parser.getCurrentSampleIndex()).stateIndex(), failure);
        // Rows before the failure may be misaligned, and a failed serializer is not reusable.
        return sample.states();
      }
    }
    return states;
  }

  private boolean needsStoredSerializers(StateSample state) {
    return !state.schema().keyed()
        || isMigrated(state.stateIndex())
        || state.rows().stream().anyMatch(Row::truncated);
  }

  private StateSample readStored(StateSample state) throws IOException {
    return state.withRows(
        verifyRows(
            new RestoredState(StateSerializers.restore(state, classLoader), state.rows()),
            Mode.READ));
  }

  private void restoreOperatorState(StateSample state) throws Exception {
    var backend = new OperatorTrialBackend(environment, state);
    Callable<RestoredState> reader;
    try {
      reader = backend.registerState(getJobSerializers(state));
    } catch (Exception e) {
      addRegistrationFailure(state.stateIndex(), e);
      return;
    }
    verifyRows(reader.call(), Mode.ROUND_TRIP);
  }

  private void restoreKeyedStates(StateBackend factory, List<StateSample> states, boolean heap)
      throws Exception {
    watchdog.startBackendStep();
    try (var backend =
        new KeyedTrialBackend(
            factory,
            environment,
            Objects.requireNonNull(registered.keySerializer()).duplicate(),
            sample.maxParallelism(),
            states)) {
      for (StateSample state : states) {
        watchdog.startStateStep(state.stateIndex());
        try {
          backend.registerState(state.schema().name(), getJobSerializers(state));
        } catch (Throwable failure) {
          addRegistrationFailure(state.stateIndex(), failure);
        }
      }
      states.removeIf(state -> failures.containsKey(state.stateIndex()));
      if (states.isEmpty()) {
        return;
      }
      Map<String, RestoredState> restored = backend.readStates();
      for (StateSample state : states) {
        runStep(
            state.stateIndex(),
            () -> {
              RestoredState result = Objects.requireNonNull(restored.get(state.schema().name()));
              verifyRows(result, heap ? Mode.ROUND_TRIP : Mode.ROUND_TRIP_AND_KEY_BYTES);
              checkMapEntryCount(state, result);
            });
      }
      watchdog.startBackendStep();
    }
  }

  /// The heap backend migrates map keys, and keeps one entry of those whose keys become equal.
  private void checkMapEntryCount(StateSample state, RestoredState result) {
    int lostCount = state.rows().size() - result.rows().size();
    if (state.schema().kind().equals("MAP") && isMigrated(state.stateIndex()) && lostCount > 0) {
      addFailure(
          new TrialFailure(
              state.stateIndex(),
              TrialFailure.Type.UNREADABLE,
              "%d of %d sampled map entries are lost, because their keys become equal"
                  .formatted(lostCount, state.rows().size())));
    }
  }

  private List<Row> verifyRows(RestoredState state, Mode mode) throws IOException {
    var verifier = new RowVerifier(state.serializers(), sample.maxParallelism(), mode);
    var completeRows = new ArrayList<Row>();
    for (Row row : state.rows()) {
      verifier.verifyRow(row).ifPresent(completeRows::add);
    }
    return completeRows;
  }

  private StateSerializers getJobSerializers(StateSample state) throws IOException {
    return StateSerializers.of(registered.findState(state.schema()).orElseThrow(), null);
  }

  private boolean isMigrated(int stateIndex) {
    return hasComparison(stateIndex, it -> it.compatibility() == CompatibilityResult.MIGRATION);
  }

  /// Whether the comparison has already failed to load the stored serializers.
  private boolean isSkipped(int stateIndex) {
    return hasComparison(
        stateIndex,
        it ->
            it.compatibility() == CompatibilityResult.MISSING_CLASS
                || DeserializationGuard.isFilterRejection(it.detail()));
  }

  private boolean hasComparison(int stateIndex, Predicate<Comparison> predicate) {
    return comparisons.stream().filter(it -> it.stateIndex() == stateIndex).anyMatch(predicate);
  }

  private void runStep(int stateIndex, RunnableWithException step) {
    if (stateIndex != TrialFailure.ALL_STATES) {
      watchdog.startStateStep(stateIndex);
    }
    try {
      step.run();
    } catch (Throwable failure) {
      addFailure(stateIndex, failure);
    }
  }

  /// A registration fails either because the backend rejects the serializers, or in the migration
  /// of a row.
  private void addRegistrationFailure(int stateIndex, Throwable failure) {
    boolean rejected =
        !isMigrated(stateIndex)
            || ExceptionUtils.findThrowable(
                    failure, it -> it instanceof StateMigrationException && it.getCause() == null)
                .isPresent();
    String cause = describeFailure(failure);
    addFailure(
        rejected
            ? new TrialFailure(stateIndex, TrialFailure.Type.REJECTED, cause)
            : new TrialFailure(
                stateIndex, TrialFailure.Type.UNREADABLE, "its migration fails: " + cause));
  }

  private void addFailure(int stateIndex, Throwable failure) {
    TrialFailure.Type type =
        failure instanceof KeyGroupMismatchException
            ? TrialFailure.Type.KEY_GROUP
            : TrialFailure.Type.UNREADABLE;
    addFailure(new TrialFailure(stateIndex, type, describeFailure(failure)));
  }

  private void addFailure(TrialFailure failure) {
    failures.merge(
        failure.stateIndex(),
        failure,
        (first, second) -> first.type() == TrialFailure.Type.NOT_TRIED ? second : first);
  }

  private static String describeFailure(Throwable failure) {
    String cause = RootCauseFormatter.formatRootCause(failure);
    if (ExceptionUtils.findThrowable(failure, EOFException.class).isPresent()) {
      return "the serializer read past the end of the stored bytes";
    } else if (ExceptionUtils.findThrowable(failure, OutOfMemoryError.class).isPresent()) {
      return "the serializer ran out of memory, as it does for a corrupt or misread length";
    }
    return DeserializationGuard.isFilterRejection(cause)
        ? "a Java-serialized value is too large, or has a class outside the job's jar that may not"
            + " be deserialized"
        : cause;
  }
}
