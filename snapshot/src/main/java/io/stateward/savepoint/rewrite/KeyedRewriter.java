package io.stateward.savepoint.rewrite;

import static java.util.Objects.requireNonNull;

import io.stateward.savepoint.StatePartition;
import io.stateward.savepoint.format.KeyLayout;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.header.StateHeader;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.OrderedExecutor;
import io.stateward.savepoint.metadata.KeyGroupOffsets;
import io.stateward.savepoint.metadata.KeyGroupRange;
import io.stateward.savepoint.metadata.KeyedHandle;
import io.stateward.savepoint.metadata.StreamHandle;
import io.stateward.savepoint.row.KeyGroupAssigner;
import io.stateward.savepoint.storage.RandomAccessInput;
import io.stateward.savepoint.type.SerializerSnapshot;
import io.stateward.savepoint.value.UndecodableException;
import io.stateward.savepoint.value.ValueDecoder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Edits keyed partitions of one operator, and streams them into its [KeyedLayout] under one
/// header. Timers from raw keyed state become ordinary timer states, which any backend restores.
final class KeyedRewriter {
  /// An import uses all cores and a share of the heap, so a process runs one at a time.
  private static final Object IMPORT_LOCK = new Object();

  private final OperatorPlan plan;
  private final RewriteTaskContext context;
  private final List<StatePartition> partitions;

  /// The states that have rows, by their index in the header.
  private final List<OutputState> states;

  private final StateHeader header;

  KeyedRewriter(OperatorPlan plan, RewriteTaskContext context, List<StatePartition> partitions) {
    this.plan = plan;
    this.context = context;
    this.partitions = partitions;
    SequencedMap<String, OutputState> statesByIdentity = new LinkedHashMap<>();
    SerializerSnapshot key = getNewKeySerializer(partitions.getFirst());
    for (StatePartition partition : partitions) {
      for (State stored : partition.states()) {
        plan.listOutputStates(stored).forEach(output -> addOutputState(statesByIdentity, output));
      }
      if (!getNewKeySerializer(partition).type().equals(key.type())) {
        throw RewritePreconditions.newRejectionException(
            plan, "its subtasks store their keys with different serializers");
      }
    }
    states = List.copyOf(statesByIdentity.values());
    header =
        getHeader(partitions.getFirst())
            .withKey(key)
            .withStates(
                Stream.concat(
                        states.stream().map(OutputState::state),
                        plan.listAddedStates(key.type()).stream())
                    .toList());
  }

  private SerializerSnapshot getNewKeySerializer(StatePartition partition) {
    SerializerSnapshot stored = requireNonNull(getHeader(partition).key());
    SerializerChange change = plan.getKeyChange();
    return change == null ? stored : change.parseSerializer();
  }

  private void addOutputState(Map<String, OutputState> statesByIdentity, OutputState output) {
    State state = output.state();
    OutputState existing = statesByIdentity.putIfAbsent(state.identity(), output);
    if (existing != null
        && !(existing.state().type().equals(state.type())
            && Objects.equals(existing.state().namespaceType(), state.namespaceType()))) {
      throw RewritePreconditions.newRejectionException(
          plan,
          "its subtasks store '"
              + state.name()
              + "' with different serializers, so their rows cannot be mixed");
    }
  }

  /// Writes the partitions, which belong to one subtask, with their key groups unchanged. Records
  /// whose namespaces or map keys change are sorted within each key group.
  @Nullable KeyedHandle copyKeyGroups(KeyGroupRange range) {
    return writeKeyGroups(
        range,
        writer -> {
          List<KeyedPartitionReader> inputs = new ArrayList<>();
          CollisionResolver resolver = createCollisionResolver(writer);
          try (var sorter = new KeyGroupExternalSorter(true)) {
            for (StatePartition partition : partitions) {
              inputs.add(openReader(partition));
            }
            for (int group = range.start(); group < range.end(); group++) {
              for (KeyedPartitionReader input : inputs) {
                input.transferRecords(group, writer, sorter);
              }
              sorter.drainTo(resolver, plan.getStorage());
              resolver.flush();
            }
          } finally {
            inputs.forEach(KeyedPartitionReader::close);
          }
        });
  }

  private KeyedPartitionReader openReader(StatePartition partition) {
    return new KeyedPartitionReader(
        plan, context, partition, requireNonNull(getHeader(partition).key()), header);
  }

  private CollisionResolver createCollisionResolver(RecordSink sink) {
    return new CollisionResolver(plan, states, context.outputDecoder(), sink);
  }

  /// Merges the imported rows with all partitions, and returns the keyed state of each subtask.
  List<Optional<KeyedHandle>> importRows() {
    synchronized (IMPORT_LOCK) {
      return importRows(Runtime.getRuntime().maxMemory() / 8);
    }
  }

  private List<Optional<KeyedHandle>> importRows(long maxMemoryBytes) {
    int threadCount = OrderedExecutor.getDefaultThreadCount();
    int parallelism = plan.operator.parallelism();
    try (var partitioner =
        new KeyGroupPartitioner(
            parallelism, plan.target.maxParallelism(), threadCount, maxMemoryBytes)) {
      var importer = new KeyedImporter(plan, header);
      rehashRecords(partitions, importer.markStoredRecords(partitioner.getWriter(0)));
      importer.transferRows(context.outputClasses(), partitioner, threadCount);
      List<Optional<KeyedHandle>> handles = new ArrayList<>();
      OrderedExecutor.executeInOrder(
          IntStream.range(0, parallelism).boxed().toList(),
          threadCount,
          subtask ->
              new KeyedRewriter(plan, context.withNewDecoders(), partitions)
                  .writeImportedSubtask(partitioner, subtask),
          handles::add);
      return handles;
    } catch (IOException e) {
      throw KeyGroupExternalSorter.newTemporaryFileException(e);
    }
  }

  private Optional<KeyedHandle> writeImportedSubtask(KeyGroupPartitioner partitioner, int subtask) {
    return Optional.ofNullable(
        writeKeyGroups(
            getNewKeyGroupRange(subtask),
            writer -> {
              CollisionResolver resolver = createCollisionResolver(writer);
              var merger =
                  new ImportMerger(
                      plan, header, context.outputDecoder(), sortsKeys() ? resolver : writer);
              partitioner.drainSubtask(subtask, merger, plan.getStorage());
              merger.flush();
              resolver.flush();
            }));
  }

  /// Sorts `selectedPartitions` by new key group. A dry run only verifies the hash codes and looks
  /// for collisions, and returns null.
  @Nullable SortedRunFile sortByKeyGroup(List<StatePartition> selectedPartitions) {
    try {
      boolean dryRun = context.streamFactory().dryRun();
      RecordSink discardingSink = (_, _, _, value) -> value.skip(value.remaining());
      if (dryRun && !sortsKeys()) {
        rehashRecords(selectedPartitions, discardingSink);
        return null;
      }
      try (var sorter = new KeyGroupExternalSorter(sortsKeys())) {
        rehashRecords(selectedPartitions, sorter);
        if (dryRun) {
          CollisionResolver resolver = createCollisionResolver(discardingSink);
          sorter.drainTo(resolver, plan.getStorage());
          resolver.flush();
          return null;
        }
        SortedRunMerger runs = sorter.finishSort(plan.getStorage());
        long[] starts = new long[plan.operator.parallelism() + 1];
        StateStreamFactory.Content content =
            file -> {
              RecordSink writer = SortedRunMerger.createRunWriter(file);
              for (int subtask = 0; subtask < plan.operator.parallelism(); subtask++) {
                runs.drainTo(writer, getNewKeyGroupRange(subtask).end());
                starts[subtask + 1] = file.getPosition();
              }
            };
        return new SortedRunFile(
            context.streamFactory().writeTemporaryFile(plan.getStorage(), content), starts);
      }
    } catch (IOException e) {
      throw KeyGroupExternalSorter.newTemporaryFileException(e);
    }
  }

  /// Writes one subtask's new key groups, from all the operator's sorted files.
  @Nullable KeyedHandle mergeSortedRuns(List<SortedRunFile> runFiles, int subtask) {
    List<RandomAccessInput> sources = new ArrayList<>();
    try {
      var runs = new SortedRunMerger(sortsKeys());
      for (SortedRunFile file : runFiles) {
        if (file.getSubtaskLength(subtask) > 0) {
          sources.add(plan.getStorage().open(file.location()));
          runs.addRun(
              sources
                  .getLast()
                  .openReader(file.subtaskOffsets()[subtask], file.getSubtaskLength(subtask)));
        }
      }
      KeyedHandle handle =
          writeKeyGroups(
              getNewKeyGroupRange(subtask),
              writer -> {
                CollisionResolver resolver = createCollisionResolver(writer);
                runs.drainTo(sortsKeys() ? resolver : writer, KeyGroupRange.MAX_KEY_GROUP_COUNT);
                resolver.flush();
              });
      runFiles.forEach(file -> context.progressCounter().accept(file.getSubtaskLength(subtask)));
      return handle;
    } finally {
      sources.forEach(RandomAccessInput::close);
    }
  }

  /// Only a new schema can make keys collide, which a sort by key detects.
  private boolean sortsKeys() {
    return plan.schema != null;
  }

  private KeyGroupRange getNewKeyGroupRange(int subtask) {
    return KeyGroupRange.ofSubtask(
        subtask, plan.operator.parallelism(), plan.target.maxParallelism());
  }

  /// Passes each record to `sink` with its new key group.
  private void rehashRecords(List<StatePartition> selectedPartitions, RecordSink sink)
      throws IOException {
    ValueDecoder decoder = plan.convertsKeys() ? context.outputDecoder() : context.decoder();
    var hashCodeReader = new KeyHashCodeReader(requireNonNull(header.key()), decoder);
    int keyGroups = plan.target.maxParallelism();
    RecordSink rehashingSink =
        (group, state, key, value) ->
            sink.add(
                KeyGroupAssigner.ofHash(
                    computeVerifiedHashCode(hashCodeReader, states.get(state).state(), key, group),
                    keyGroups),
                state,
                key,
                value);
    for (StatePartition partition : selectedPartitions) {
      try (var input = openReader(partition)) {
        input.transferRecords(KeyGroupRange.MAX_KEY_GROUP_COUNT, rehashingSink, rehashingSink);
      }
    }
  }

  /// Returns the hash code of `key`, after checking that it maps to `storedGroup` unless the key
  /// was converted.
  private int computeVerifiedHashCode(
      KeyHashCodeReader hashCodeReader, State state, ByteReader key, int storedGroup) {
    long start = key.offset();
    key.skip(KeyLayout.getKeyOffset(state.kind()));
    int hashCode;
    try {
      hashCode = hashCodeReader.readHashCode(key);
    } catch (UndecodableException e) {
      throw RewritePreconditions.newRejectionException(
          plan,
          "reassigning key groups requires the hashCode of its key, "
              + e.typeName()
              + ": "
              + e.getMessage());
    }
    key.rewind(start);
    if (!plan.convertsKeys()
        && KeyGroupAssigner.ofHash(hashCode, plan.operator.maxParallelism()) != storedGroup) {
      throw RewritePreconditions.newRejectionException(
          plan,
          "a key in key group "
              + storedGroup
              + " does not hash to it, so its hashCode in this process differs from that in the job");
    }
    return hashCode;
  }

  private interface RecordSource {
    void writeTo(RecordSink writer) throws IOException;
  }

  private @Nullable KeyedHandle writeKeyGroups(KeyGroupRange range, RecordSource records) {
    if (header.states().isEmpty()) {
      return null;
    }
    var offsets = new KeyGroupOffsets(range.start(), new long[range.size()]);
    StreamHandle stream =
        context
            .streamFactory()
            .writeStream(
                plan.getStorage(),
                file -> {
                  KeyedWriter writer =
                      plan.getLayout() == KeyedLayout.LEGACY_HEAP
                          ? new HeapWriter(file, header, offsets, context.decoder())
                          : new CanonicalWriter(
                              file, header, offsets, plan.target.maxParallelism());
                  records.writeTo(writer);
                  writer.finish();
                });
    return new KeyedHandle.KeyGroups(
        offsets, stream, plan.getLayout() == KeyedLayout.CANONICAL, null);
  }

  private StateHeader getHeader(StatePartition partition) {
    return switch (partition) {
      case StatePartition.Keyed keyed -> keyed.header();
      case StatePartition.Database database -> database.header();
      case StatePartition.RawKeyed raw when raw.timers() != null -> raw.timers();
      default ->
          throw RewritePreconditions.newRejectionException(
              plan, "it has raw state, which can only be copied unmodified");
    };
  }
}
