package io.stateward.savepoint.check;

import io.stateward.flink.StatewardBackendFactory;
import io.stateward.flink.job.JobDescription;
import io.stateward.flink.job.JobOperator;
import io.stateward.flink.probe.ConnectorResult;
import io.stateward.flink.probe.OperatorProber;
import io.stateward.flink.probe.OperatorSample;
import io.stateward.flink.probe.ProbeResult;
import io.stateward.flink.probe.StateSchema;
import io.stateward.flink.probe.TrialFailure;
import io.stateward.flink.probe.TrialRequest;
import io.stateward.flink.probe.ValidationRequest;
import io.stateward.flink.probe.ValidationResult;
import io.stateward.savepoint.Operator;
import io.stateward.savepoint.StatePartition;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.header.StateHeader;
import io.stateward.savepoint.header.StateKind;
import io.stateward.savepoint.io.OrderedExecutor;
import io.stateward.savepoint.type.StoredType;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The states that the job's operators register when opened, for comparison with stored operators.
final class ProbedStates {
  /// How Flink names the operators of a sink.
  private static final Pattern SINK_NAME = Pattern.compile("(?s).*(Sink|Writer|Committer).*");

  /// By operator id; empty in a check that is not deep.
  private final Map<String, ProbeResult> probeResults;

  private final Map<Operator, List<StateSchema>> schemas = new HashMap<>();

  /// By operator id.
  private final Map<String, List<TrialFailure>> samplingFailures = new HashMap<>();

  private final ValidationResult validation;

  ProbedStates(OperatorProber.Results results) {
    probeResults = results.operators();
    validation = results.validation();
  }

  /// Opens each operator that [OperatorProber] supports, with the schemas of the state assigned to
  /// it. No rows are restored.
  static ProbedStates probeOperators(
      JobDescription job,
      Function<JobOperator, Optional<Operator>> stateOf,
      @Nullable ValidationRequest validation,
      Duration timeout)
      throws IOException, InterruptedException {
    return new ProbedStates(
        OperatorProber.probeOperators(job, indexSchemas(job, stateOf), validation, timeout));
  }

  /// Opens each operator that [OperatorProber] supports on empty state, and returns the results by
  /// operator id.
  static Map<String, ProbeResult> probeEmptyOperators(JobDescription job, Duration timeout)
      throws IOException, InterruptedException {
    return probeEmptyOperators(job, _ -> true, timeout);
  }

  /// Opens only the operators that match `filter`.
  static Map<String, ProbeResult> probeEmptyOperators(
      JobDescription job, Predicate<JobOperator> filter, Duration timeout)
      throws IOException, InterruptedException {
    var requests = new HashMap<String, List<StateSchema>>();
    job.operators().stream()
        .filter(filter)
        .filter(OperatorProber::canOpen)
        .forEach(operator -> requests.put(operator.id(), List.of()));
    return OperatorProber.probeOperators(job, requests, null, timeout).operators();
  }

  /// Also restores a sample of each operator's stored rows on `backend`.
  ///
  /// @param bypassesRocksDb see [TrialRequest#bypassesRocksDb]
  static ProbedStates probeWithSamples(
      JobDescription job,
      Function<JobOperator, Optional<Operator>> stateOf,
      @Nullable ValidationRequest validation,
      BackendType backend,
      boolean bypassesRocksDb,
      Duration timeout)
      throws IOException, InterruptedException {
    var restored = new HashMap<String, Operator>();
    job.operators().stream()
        .filter(OperatorProber::canOpen)
        .forEach(it -> stateOf.apply(it).ifPresent(stored -> restored.put(it.id(), stored)));
    var samples = new HashMap<String, OperatorSample>();
    var samplingFailures = new HashMap<String, List<TrialFailure>>();
    OrderedExecutor.executeInOrder(
        List.copyOf(restored.entrySet()),
        OrderedExecutor.getDefaultThreadCount(),
        entry -> Map.entry(entry.getKey(), OperatorSampler.sampleOperator(entry.getValue())),
        entry -> {
          samplingFailures.put(entry.getKey(), entry.getValue().failures());
          if (!entry.getValue().sample().states().isEmpty()) {
            samples.put(entry.getKey(), entry.getValue().sample());
          }
        });
    boolean keyed = restored.values().stream().anyMatch(ProbedStates::hasKeyedState);
    BackendType trialBackend = keyed ? backend : BackendType.HEAP;
    var trial =
        new TrialRequest(
            getTrialBackend(trialBackend),
            samples,
            bypassesRocksDb && trialBackend != BackendType.HEAP);
    var probed =
        new ProbedStates(
            OperatorProber.probeOperators(
                job, indexSchemas(job, stateOf), validation, trial, timeout));
    probed.samplingFailures.putAll(samplingFailures);
    return probed;
  }

  /// RocksDB stands in for an unknown backend, since it accepts fewer changes than the heap.
  private static String getTrialBackend(BackendType backend) {
    return switch (backend) {
      case HEAP -> "hashmap";
      case STATEWARD -> StatewardBackendFactory.class.getName();
      case ROCKSDB, UNKNOWN -> "rocksdb";
    };
  }

  private static Map<String, List<StateSchema>> indexSchemas(
      JobDescription job, Function<JobOperator, Optional<Operator>> stateOf) {
    var stored = new HashMap<String, List<StateSchema>>();
    for (JobOperator operator : job.operators()) {
      if (OperatorProber.canOpen(operator)) {
        stored.put(
            operator.id(),
            stateOf.apply(operator).map(ProbedStates::listSchemas).orElse(List.of()));
      }
    }
    return stored;
  }

  ValidationResult getValidation() {
    return validation;
  }

  /// Returns the key and state schemas of `stored`, in the index order of [ProbeResult.Comparison].
  static List<StateSchema> listSchemas(Operator stored) {
    var schemas = new ArrayList<StateSchema>();
    stored.parts().stream()
        .flatMap(part -> findKeyedHeader(part).map(StateHeader::key).stream())
        .findFirst()
        .ifPresent(key -> schemas.add(StateSchema.ofKey(key.bytes())));
    for (State state : stored.states()) {
      if (state.kind() != StateKind.RAW && !state.serializers().isEmpty()) {
        schemas.add(toSchema(state));
      }
    }
    return schemas;
  }

  static StateSchema toSchema(State state) {
    var serializers = new HashMap<String, byte[]>();
    state.serializers().forEach((role, snapshot) -> serializers.put(role, snapshot.bytes()));
    return new StateSchema(state.kind().isKeyed(), state.name(), state.kind().name(), serializers);
  }

  /// Returns the types of the key, the namespace and the value of `state`, and all nested types.
  static Stream<StoredType> streamTypes(State state) {
    return Stream.of(state.keyType(), state.namespaceType(), state.type())
        .flatMap(Stream::ofNullable)
        .flatMap(StoredType::streamTypes);
  }

  private static Optional<StateHeader> findKeyedHeader(StatePartition part) {
    return switch (part) {
      case StatePartition.Keyed keyed -> Optional.of(keyed.header());
      case StatePartition.Database database -> Optional.of(database.header());
      default -> Optional.empty();
    };
  }

  static boolean hasKeyedState(Operator stored) {
    return stored.entry().subtasks().stream()
        .anyMatch(subtask -> subtask.keyedState() != null || subtask.rawKeyedState() != null);
  }

  /// Whether `state` is user-defined. Timer states are not: their names are the same in every
  /// operator.
  static boolean isUserState(StateSchema state) {
    return !state.isKey() && !state.kind().equals(StateKind.TIMERS.name());
  }

  /// Returns the failures in sampling and in restoring the rows of `operator`.
  List<TrialFailure> listTrialFailures(JobOperator operator) {
    return Stream.concat(
            samplingFailures.getOrDefault(operator.id(), List.of()).stream(),
            findOpenedResult(operator).stream().flatMap(it -> it.trialFailures().stream()))
        .toList();
  }

  Optional<ProbeResult> findProbeResult(JobOperator operator) {
    return Optional.ofNullable(probeResults.get(operator.id()));
  }

  Optional<ProbeResult.Opened> findOpenedResult(JobOperator operator) {
    return probeResults.get(operator.id()) instanceof ProbeResult.Opened opened
        ? Optional.of(opened)
        : Optional.empty();
  }

  /// Whether `stored` has at least one state, and `operator` registers all of them.
  boolean registersAll(Operator stored, JobOperator operator) {
    Set<String> names = collectStateNames(getCachedSchemas(stored));
    return !names.isEmpty()
        && findOpenedResult(operator)
            .filter(it -> collectStateNames(it.registered()).containsAll(names))
            .isPresent();
  }

  /// Whether `operator` registers a state of any name.
  boolean registersAny(JobOperator operator) {
    return findOpenedResult(operator)
        .filter(it -> !collectStateNames(it.registered()).isEmpty())
        .isPresent();
  }

  /// Whether the states that `operator` registers have the types that they have in `stored`.
  boolean hasSameTypes(Operator stored, JobOperator operator) {
    List<StateSchema> registered =
        findOpenedResult(operator).map(ProbeResult.Opened::registered).orElse(List.of());
    return getCachedSchemas(stored).stream()
        .allMatch(previous ->
            registered.stream()
                .filter(previous::hasSameName)
                .allMatch(current -> TypeDiff.haveSameTypes(previous, current)));
  }

  /// Whether both have the same key type, or neither is keyed.
  boolean hasSameKey(Operator stored, JobOperator operator) {
    StoredType previous = stored.keyType();
    JobOperator.Key current = operator.key();
    if (previous == null || current == null) {
      return previous == null && current == null;
    }
    return TypeDiff.describeChanges(previous, TypeDiff.parseType(current.serializer())).isEmpty();
  }

  /// Whether a source wrote `stored`.
  boolean wasSource(Operator stored) {
    return collectStateNames(getCachedSchemas(stored)).contains("SourceReaderState");
  }

  boolean isUnreadableByConnector(Operator stored, JobOperator operator) {
    return validation.findConnectorResult(stored.id().toString(), operator.id()).orElse(null)
        instanceof ConnectorResult.Unreadable;
  }

  /// Whether `operator` could have written `stored`.
  boolean couldHaveWritten(Operator stored, JobOperator operator) {
    Set<String> names = collectStateNames(getCachedSchemas(stored));
    String name = stored.name();
    if ((hasKeyedState(stored) && !operator.isKeyed())
        || isUnreadableByConnector(stored, operator)
        || (wasSource(stored) && operator.role() != JobOperator.Role.SOURCE)
        || (operator.role() == JobOperator.Role.SINK
            && name != null
            && OperatorNames.haveDifferentNames(stored, operator)
            && !SINK_NAME.matcher(name).matches())) {
      return false;
    }
    // A keyed operator that has registered nothing yet may do so with its first record.
    return names.isEmpty()
        || findOpenedResult(operator)
            .map(it -> collectStateNames(it.registered()))
            .filter(current -> !current.isEmpty() || !hasKeyedState(stored))
            .filter(current -> Collections.disjoint(current, names))
            .isEmpty();
  }

  private List<StateSchema> getCachedSchemas(Operator stored) {
    return schemas.computeIfAbsent(stored, ProbedStates::listSchemas);
  }

  /// Prefixes the names of keyed states, which have a separate namespace from operator states.
  private static Set<String> collectStateNames(List<StateSchema> states) {
    return states.stream()
        .filter(ProbedStates::isUserState)
        .map(state -> (state.keyed() ? "keyed " : "") + state.name())
        .collect(Collectors.toSet());
  }
}
