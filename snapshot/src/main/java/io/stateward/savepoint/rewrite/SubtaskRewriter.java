package io.stateward.savepoint.rewrite;

import static java.util.Objects.requireNonNull;

import io.stateward.savepoint.StatePartition;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.header.StateHeader;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.metadata.KeyGroupRange;
import io.stateward.savepoint.metadata.KeyedHandle;
import io.stateward.savepoint.metadata.OperatorStateHandle;
import io.stateward.savepoint.metadata.StreamHandle;
import io.stateward.savepoint.metadata.SubtaskEntry;
import io.stateward.savepoint.read.RecordCursor;
import io.stateward.savepoint.read.RecordReadError;
import io.stateward.savepoint.read.RecordSplit;
import io.stateward.savepoint.storage.RandomAccessInput;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Writes some subtasks of one operator into the new savepoint.
final class SubtaskRewriter {
  private final OperatorPlan plan;
  private final RewriteTaskContext context;
  private final Map<String, OperatorStateImporter> importersByState = new HashMap<>();

  SubtaskRewriter(OperatorPlan plan, RewriteTaskContext context) {
    this.plan = plan;
    this.context = context;
  }

  /// Splits the subtasks into batches that can be written concurrently: one for each subtask, or a
  /// single batch if an edit is sequential.
  static List<List<SubtaskEntry>> createBatches(OperatorPlan plan) {
    Map<Integer, SubtaskEntry> subtasks = new TreeMap<>();
    // New key groups can assign keys to a subtask that had no state.
    for (int index = 0; plan.changesKeyGroups() && index < plan.operator.parallelism(); index++) {
      subtasks.put(
          index, new SubtaskEntry(index, false, null, null, null, null, List.of(), List.of()));
    }
    plan.operator.entry().subtasks().forEach(subtask -> subtasks.put(subtask.index(), subtask));
    return plan.isSequential()
        ? List.of(List.copyOf(subtasks.values()))
        : subtasks.values().stream().map(List::of).toList();
  }

  /// Writes the subtasks, without their keyed state if that moves to other key groups in a second
  /// pass.
  List<SubtaskEntry> rewriteBatch(List<SubtaskEntry> batch) {
    List<SubtaskEntry> written = new ArrayList<>();
    for (SubtaskEntry subtask : batch) {
      List<StatePartition> partitions = streamPartitions(subtask).toList();
      written.add(
          rewriteSubtask(
              subtask, partitions, plan.changesKeyGroups() ? null : rewriteKeyedState(partitions)));
    }
    if (plan.importsKeyedRows()) {
      List<Optional<KeyedHandle>> handles = createOperatorRewriter().importRows();
      written.replaceAll(
          subtask -> subtask.withKeyedState(handles.get(subtask.index()).orElse(null)));
    }
    return written;
  }

  /// Sorts the keyed state that [#rewriteBatch] omitted, if any, as input for [#mergeKeyedState].
  @Nullable SortedRunFile sortKeyedState(List<SubtaskEntry> batch) {
    return plan.changesKeyGroups() && !plan.importsKeyedRows()
        ? createOperatorRewriter()
            .sortByKeyGroup(
                batch.stream()
                    .flatMap(this::streamPartitions)
                    .filter(this::isRewrittenAsKeyedState)
                    .toList())
        : null;
  }

  /// Writes one subtask's keyed state, from the sorted runs of all subtasks.
  @Nullable KeyedHandle mergeKeyedState(List<SortedRunFile> runFiles, int subtask) {
    return createOperatorRewriter().mergeSortedRuns(runFiles, subtask);
  }

  private KeyedRewriter createOperatorRewriter() {
    return new KeyedRewriter(
        plan,
        context,
        plan.operator.parts().stream().filter(this::isRewrittenAsKeyedState).toList());
  }

  private Stream<StatePartition> streamPartitions(SubtaskEntry subtask) {
    return plan.operator.parts().stream()
        .filter(partition -> partition.subtask() == subtask.index());
  }

  private @Nullable KeyedHandle rewriteKeyedState(List<StatePartition> partitions) {
    List<StatePartition> keyed = partitions.stream().filter(this::isRewrittenAsKeyedState).toList();
    if (keyed.isEmpty()) {
      return null;
    }
    List<KeyGroupRange> ranges =
        keyed.stream()
            .map(partition -> RecordSplit.ofPartition(plan.operator, partition).keyGroups())
            .distinct()
            .toList();
    if (ranges.size() > 1) {
      throw RewritePreconditions.newRejectionException(
          plan, "a subtask's timers and state have different key groups");
    }
    return new KeyedRewriter(plan, context, keyed).copyKeyGroups(ranges.getFirst());
  }

  private boolean isRewrittenAsKeyedState(StatePartition partition) {
    return partition instanceof StatePartition.RawKeyed
        ? plan.requiresRewrite(partition)
        : !(partition instanceof StatePartition.NonKeyed);
  }

  private SubtaskEntry rewriteSubtask(
      SubtaskEntry original, List<StatePartition> partitions, @Nullable KeyedHandle keyedState) {
    OperatorStateHandle operatorState = null;
    OperatorStateHandle rawOperatorState = null;
    KeyedHandle rawKeyedState = null;
    for (StatePartition partition : partitions) {
      if (!isRewrittenAsKeyedState(partition) && !plan.requiresRewrite(partition)) {
        InputVerification.verifyRecords(plan.operator, partition, context.decoder());
      }
      if (partition instanceof StatePartition.RawKeyed raw && !isRewrittenAsKeyedState(raw)) {
        rawKeyedState = raw.handle().mapStreams(this::copyStream);
      } else if (partition instanceof StatePartition.NonKeyed raw && raw.header() == null) {
        rawOperatorState = raw.handle().mapStream(this::copyStream);
      } else if (partition instanceof StatePartition.NonKeyed nonKeyed) {
        operatorState =
            plan.requiresRewrite(partition)
                ? rewriteOperatorState(nonKeyed)
                : nonKeyed.handle().mapStream(this::copyStream);
      }
    }
    return new SubtaskEntry(
        original.index(),
        original.finished(),
        operatorState,
        rawOperatorState,
        keyedState,
        rawKeyedState,
        List.of(),
        List.of());
  }

  private @Nullable OperatorStateHandle rewriteOperatorState(StatePartition.NonKeyed partition) {
    context.progressCounter().accept(partition.bytes());
    Map<OutputState, State> sources = new LinkedHashMap<>();
    for (State stored : partition.states()) {
      plan.listOutputStates(stored).forEach(output -> sources.put(output, stored));
    }
    if (sources.isEmpty()) {
      return null;
    }
    StateHeader header =
        requireNonNull(partition.header())
            .withStates(sources.keySet().stream().map(OutputState::state).toList());
    List<OperatorStateHandle.Entry> entries = new ArrayList<>();
    StreamHandle stream =
        context
            .streamFactory()
            .writeStream(
                plan.getStorage(),
                file -> {
                  header.write(new DataOutputStream(file));
                  try (OutputStream out = file.openSection(header.compressed())) {
                    for (Map.Entry<OutputState, State> source : sources.entrySet()) {
                      State state = source.getValue();
                      entries.add(
                          new OperatorStateHandle.Entry(
                              source.getKey().state().name(),
                              partition.handle().getState(state.name()).mode(),
                              writeElements(partition, state, source.getKey(), file, out)));
                    }
                  }
                });
    return new OperatorStateHandle(List.copyOf(entries), stream, null);
  }

  /// Writes one state's elements, each at the start of a compression frame, and returns their
  /// offsets.
  private long[] writeElements(
      StatePartition partition,
      State state,
      OutputState output,
      StateOutputStream file,
      OutputStream out)
      throws IOException {
    var editor = new RecordEditor(plan, state, context.decoder());
    var converter = new RecordConverter(plan, null, state, output, context);
    OperatorStateImporter importer =
        plan.listImports(state).isEmpty()
            ? null
            : importersByState.computeIfAbsent(
                state.identity(), _ -> new OperatorStateImporter(plan, state, context));
    List<byte[]> bufferedRecords = new ArrayList<>();
    LongStream.Builder offsets = LongStream.builder();
    RecordSplit split = RecordSplit.ofPartition(plan.operator, partition);
    Predicate<State> filter = candidate -> candidate.identity().equals(state.identity());
    try (RecordCursor records =
            split.openCursor(filter, context.decoder(), RecordReadError::throwException);
        var verifier = new RecordVerifier(split, filter, context.decoder())) {
      while (records.next()) {
        ByteReader edited = verifier.verifyAndEdit(records, editor, converter);
        ByteReader value = edited == null ? null : converter.convertValue(records.key(), edited);
        if (value != null && importer != null) {
          bufferedRecords.add(value.readBytes((int) value.remaining()));
        } else if (value != null) {
          offsets.add(file.getPosition());
          StateOutputStream.copyRemaining(value, out);
          out.flush();
        }
      }
    }
    if (importer != null) {
      importer.mergeRecords(partition.subtask(), bufferedRecords);
      for (byte[] record : bufferedRecords) {
        offsets.add(file.getPosition());
        out.write(record);
        out.flush();
      }
    }
    return offsets.build().toArray();
  }

  private StreamHandle copyStream(StreamHandle handle) {
    try (RandomAccessInput source = plan.operator.files().open(handle)) {
      StreamHandle copy =
          context
              .streamFactory()
              .writeStream(
                  plan.getStorage(),
                  file ->
                      StateOutputStream.copyRemaining(source.openReader(0, source.size()), file));
      context.progressCounter().accept(source.size());
      return copy;
    }
  }
}
