package io.stateward.savepoint;

import static java.util.Objects.requireNonNull;

import io.stateward.remedy.Remedy;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.header.StateHeader;
import io.stateward.savepoint.header.TimerService;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.OrderedExecutor;
import io.stateward.savepoint.io.SnapshotException;
import io.stateward.savepoint.io.UnreadableSnapshotException;
import io.stateward.savepoint.metadata.KeyedHandle;
import io.stateward.savepoint.metadata.OperatorStateHandle;
import io.stateward.savepoint.metadata.StreamHandle;
import io.stateward.savepoint.metadata.SubtaskEntry;
import io.stateward.savepoint.storage.RandomAccessInput;
import io.stateward.savepoint.type.StoredType;
import io.stateward.savepoint.value.UndecodableException;
import io.stateward.savepoint.value.UserClasses;
import io.stateward.savepoint.value.ValueDecoder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/// Reads the headers of an operator's subtasks. A failure is recorded, and reading continues.
final class StatePartitionReader {
  private static final String CANONICAL_SAVEPOINT_HINT =
      "\nTake a canonical savepoint (%s), and read that.";

  /// Headers are read sequentially for operators with at most this many subtasks.
  private static final int MAX_SEQUENTIAL_SUBTASKS = 8;

  private final Operator operator;
  private final List<StatePartition> parts = new ArrayList<>();
  private final List<SnapshotException> problems = new ArrayList<>();

  private StatePartitionReader(Operator operator) {
    this.operator = operator;
  }

  static StatePartitionReader readAll(Operator operator) {
    List<SubtaskEntry> subtasks = new ArrayList<>(operator.entry().subtasks());
    subtasks.sort(Comparator.comparingInt(SubtaskEntry::index));
    var combined = new StatePartitionReader(operator);
    OrderedExecutor.executeInOrder(
        subtasks,
        subtasks.size() <= MAX_SEQUENTIAL_SUBTASKS ? 1 : 2 * MAX_SEQUENTIAL_SUBTASKS,
        subtask -> new StatePartitionReader(operator).readSubtask(subtask),
        subtaskReader -> {
          combined.parts.addAll(subtaskReader.parts);
          for (SnapshotException problem : subtaskReader.problems) {
            if (combined.problems.isEmpty()
                || !Objects.equals(
                    combined.problems.getLast().getMessage(), problem.getMessage())) {
              combined.problems.add(problem);
            }
          }
        });
    return combined;
  }

  List<StatePartition> getPartitions() {
    return Collections.unmodifiableList(parts);
  }

  List<SnapshotException> getErrors() {
    return Collections.unmodifiableList(problems);
  }

  private StatePartitionReader readSubtask(SubtaskEntry subtask) {
    int index = subtask.index();
    tryReadHandle(subtask.keyedState(), handle -> readKeyedState(index, handle));
    tryReadHandle(subtask.rawKeyedState(), handle -> readRawKeyedState(index, handle));
    tryReadHandle(subtask.operatorState(), handle -> readOperatorState(index, handle));
    tryReadHandle(subtask.rawOperatorState(), handle -> readRawOperatorState(index, handle));
    return this;
  }

  private <H> void tryReadHandle(@Nullable H handle, Consumer<H> reader) {
    try {
      if (handle != null) {
        reader.accept(handle);
      }
    } catch (SnapshotException e) {
      problems.add(e);
    }
  }

  private void readKeyedState(int subtask, KeyedHandle handle) {
    StatePartition partition = readKeyedPartition(subtask, handle);
    parts.add(partition);
    if (partition instanceof StatePartition.Unsupported) {
      throw new UnreadableSnapshotException(
          "Operator "
              + operator.label()
              + (handle instanceof KeyedHandle.Changelog
                  ? " is in the changelog backend's format, whose rows are not read."
                      + CANONICAL_SAVEPOINT_HINT.formatted(Remedy.Hint.TAKE_SAVEPOINT.format())
                  : " is in ForSt's asynchronous format, whose rows are not read.\nFlink cannot convert it;"
                      + " the same job on RocksDB or the heap backend writes readable snapshots."));
    }
  }

  private StatePartition readKeyedPartition(int subtask, KeyedHandle handle) {
    long bytes = handle.streams().stream().mapToLong(StreamHandle::size).sum();
    switch (handle) {
      case KeyedHandle.KeyGroups keyGroupsHandle -> {
        try (RandomAccessInput source = operator.files().open(keyGroupsHandle.stream())) {
          long length =
              LongStream.of(keyGroupsHandle.offsets().offsets())
                  .filter(offset -> offset > 0)
                  .min()
                  .orElse(source.size());
          StateHeader header = StateHeader.readKeyed(source, length);
          return new StatePartition.Keyed(
              subtask,
              keyGroupsHandle,
              header,
              HeapLayoutDetector.isUsedBy(keyGroupsHandle, source));
        }
      }
      case KeyedHandle.Incremental database -> {
        try (RandomAccessInput source = operator.files().open(database.header())) {
          StateHeader header = StateHeader.readKeyed(source, source.size());
          return header.async()
              ? new StatePartition.Unsupported(subtask, "forst", header.states(), bytes)
              : new StatePartition.Database(subtask, database, header);
        }
      }
      case KeyedHandle.Changelog changelog -> {
        List<State> materializedStates =
            changelog.materialized().stream()
                .flatMap(
                    materialized -> readKeyedPartition(subtask, materialized).states().stream())
                .toList();
        return new StatePartition.Unsupported(
            subtask,
            "changelog",
            ChangelogMetadataReader.read(changelog, operator.files(), materializedStates),
            bytes);
      }
    }
  }

  private void readRawKeyedState(int subtask, KeyedHandle handle) {
    if (!(handle instanceof KeyedHandle.KeyGroups keyGroupsHandle)) {
      throw new UnreadableSnapshotException(
          "Operator "
              + operator.label()
              + " has raw keyed state in an unknown format."
              + CANONICAL_SAVEPOINT_HINT.formatted(Remedy.Hint.TAKE_SAVEPOINT.format()));
    }
    try (RandomAccessInput source = operator.files().open(keyGroupsHandle.stream())) {
      long start =
          LongStream.of(keyGroupsHandle.offsets().offsets())
              .filter(offset -> offset >= 0)
              .min()
              .orElse(0);
      ByteReader in = source.openReader(start, source.size() - start);
      if (!TimerService.hasTimerHeader(in)) {
        parts.add(
            new StatePartition.RawKeyed(
                subtask,
                keyGroupsHandle,
                List.of(State.raw("_raw_keyed_state", StoredType.Custom.named("raw state"))),
                null));
        return;
      }
      // Without a timer service, the stream has no state to read or preserve.
      List<TimerService> services = readTimerServices(in);
      if (!services.isEmpty()) {
        StateHeader header = TimerService.createStateHeader(services);
        parts.add(new StatePartition.RawKeyed(subtask, keyGroupsHandle, header.states(), header));
      }
    }
  }

  /// Reads the timer services of one key group. Each key group lists all services, but a service's
  /// header follows the timers of the previous one, which must be skipped.
  private static List<TimerService> readTimerServices(ByteReader in) {
    List<TimerService> services = new ArrayList<>();
    var decoder = new ValueDecoder(UserClasses.NONE);
    try {
      for (int remaining = TimerService.readServiceCount(in); remaining > 0; remaining--) {
        TimerService service = TimerService.read(in);
        List<State> timerStates = List.of(service.eventTime(), service.processingTime());
        services.add(service);
        for (State state : remaining > 1 ? timerStates : List.<State>of()) {
          for (int timers = in.readCount(8); timers > 0; timers--) {
            // The same three fields as a Timer, but with the time last.
            decoder.skip(requireNonNull(state.keyType()), in);
            decoder.skip(requireNonNull(state.namespaceType()), in);
            in.skip(8);
          }
        }
      }
    } catch (UndecodableException _) {
      // The row reader reports this key group, or decodes it with the job's classes.
    }
    return services;
  }

  private void readOperatorState(int subtask, OperatorStateHandle handle) {
    if (handle.stream() instanceof StreamHandle.Empty) {
      return;
    }
    try (RandomAccessInput source = operator.files().open(handle.stream())) {
      long dataStart =
          handle.states().stream()
              .flatMapToLong(state -> LongStream.of(state.offsets()))
              .min()
              .orElse(source.size());
      StateHeader header = StateHeader.readOperator(source, dataStart);
      Set<String> headerNames =
          header.states().stream().map(State::name).collect(Collectors.toSet());
      if (!headerNames.equals(
          handle.states().stream()
              .map(OperatorStateHandle.Entry::name)
              .collect(Collectors.toSet()))) {
        throw source.newCorruptDataException(
            0, "state names differ from those in _metadata: the header declares " + headerNames);
      }
      parts.add(new StatePartition.NonKeyed(subtask, handle, header.states(), header));
    }
  }

  private void readRawOperatorState(int subtask, OperatorStateHandle handle) {
    List<State> states =
        handle.states().stream()
            .map(state -> State.raw(state.name(), StoredType.Custom.named("raw state")))
            .toList();
    parts.add(new StatePartition.NonKeyed(subtask, handle, states, null));
  }
}
