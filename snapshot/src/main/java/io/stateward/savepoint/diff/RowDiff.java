package io.stateward.savepoint.diff;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stateward.savepoint.Operator;
import io.stateward.savepoint.StateRef;
import io.stateward.savepoint.diff.SnapshotDiff.OperatorDiff;
import io.stateward.savepoint.diff.SnapshotDiff.StateDiff;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.header.StateKind;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.row.RowCursor;
import io.stateward.savepoint.row.RowJsonWriter;
import io.stateward.savepoint.row.Rows;
import io.stateward.savepoint.row.Shortfall;
import io.stateward.savepoint.value.Json;
import io.stateward.temporary.TemporaryDirectory;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/// Compares the rows of two snapshots, operator by operator.
///
/// The first pass sums row digests into [DigestBuckets]. It needs no sorting or disk space, and is
/// the only pass if nothing differs. The second pass spills the rows of buckets with a non-zero sum
/// to partitions that each fit in memory, which are then hash-joined one at a time.
public final class RowDiff {
  private static final int MAX_BUCKETS = 1 << 16;

  /// The target number of an operator's stored bytes for each bucket.
  private static final int BYTES_PER_BUCKET = 16 << 10;

  /// A row that differs. Its parts are JSON objects with `dump`'s fields.
  ///
  /// @param identity the key, namespace, index, map key and subtask, and the time of a timer
  /// @param before the value and the last write; null if the row was added
  /// @param after the value and the last write; null if the row was removed
  public record RowChange(
      StateRef state, String identity, @Nullable String before, @Nullable String after) {
    public ChangeType change() {
      return before == null
          ? ChangeType.ADDED
          : after == null ? ChangeType.REMOVED : ChangeType.CHANGED;
    }
  }

  /// The row counts of one state.
  public record Counts(
      StateRef state, long before, long after, long added, long removed, long changed) {
    public boolean isSame() {
      return added + removed + changed == 0;
    }
  }

  private record Partition(SpillFile before, SpillFile after) {}

  /// Whether each side of an operator was read to its end.
  private record ReadCompleteness(boolean before, boolean after) {}

  private final Rows before;
  private final Rows after;
  private final Shortfall shortfall;
  private final ProgressListener progress;
  private final long memory;
  private final long seed = ThreadLocalRandom.current().nextLong();

  /// Undecodable rows are compared by their bytes. Read errors are recorded in `shortfall`, and no
  /// row of the affected operator is then reported as absent from that snapshot.
  public RowDiff(Rows before, Rows after, Shortfall shortfall, ProgressListener progress) {
    this(
        before,
        after,
        shortfall,
        progress,
        Math.min(Runtime.getRuntime().maxMemory() / 8, 64 << 20));
  }

  RowDiff(Rows before, Rows after, Shortfall shortfall, ProgressListener progress, long memory) {
    this.before = before;
    this.after = after;
    this.shortfall = shortfall;
    this.progress = progress;
    this.memory = memory;
  }

  /// Passes each differing row to `changes`, and returns the row counts of every state.
  public List<Counts> run(SnapshotDiff structure, Consumer<RowChange> changes) {
    List<Counts> counts = new ArrayList<>();
    for (OperatorDiff operator : structure.operators()) {
      if (!operator.states().isEmpty()) {
        counts.addAll(compareOperator(operator, changes));
      }
    }
    return counts;
  }

  private List<Counts> compareOperator(OperatorDiff operator, Consumer<RowChange> changes) {
    Map<String, DigestBuckets> buckets = new HashMap<>();
    int bucketCount = computeBucketCount(operator);
    for (StateDiff state : operator.states()) {
      buckets.put(SnapshotDiff.getStateKey(state.state()), new DigestBuckets(bucketCount));
    }
    ReadCompleteness completeness =
        new ReadCompleteness(
            digestRows(operator, true, buckets), digestRows(operator, false, buckets));
    List<Integer> firstPartitions = new ArrayList<>(List.of(0));
    Map<String, DigestBuckets> differingBuckets = new HashMap<>();
    for (StateDiff state : operator.states()) {
      String key = SnapshotDiff.getStateKey(state.state());
      DigestBuckets stateBuckets = Objects.requireNonNull(buckets.get(key));
      int first = firstPartitions.getLast();
      firstPartitions.add(stateBuckets.assignPartitions(first, memory));
      if (firstPartitions.getLast() > first) {
        differingBuckets.put(key, stateBuckets);
      }
    }
    try (TemporaryDirectory temporaryDirectory =
        differingBuckets.isEmpty() ? null : TemporaryDirectory.create()) {
      List<Partition> partitions =
          temporaryDirectory == null
              ? List.of()
              : spillRows(
                  operator, differingBuckets, firstPartitions.getLast(), temporaryDirectory);
      List<Counts> counts = new ArrayList<>();
      for (int i = 0; i < operator.states().size(); i++) {
        State state = operator.states().get(i).state();
        counts.add(
            joinPartitions(
                new StateRef(operator.operator(), state),
                Objects.requireNonNull(buckets.get(SnapshotDiff.getStateKey(state))),
                partitions.subList(firstPartitions.get(i), firstPartitions.get(i + 1)),
                completeness,
                changes));
      }
      return counts;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /// Runs the first pass over one snapshot, and returns whether all rows were read.
  private boolean digestRows(
      OperatorDiff operator, boolean isBefore, Map<String, DigestBuckets> buckets) {
    long errorCount = shortfall.faultsMet();
    scanRows(
        operator,
        isBefore,
        buckets,
        digests ->
            (row, stateBuckets) ->
                stateBuckets.add(
                    isBefore,
                    digests.digestIdentity(row),
                    digests.digestRow(row),
                    digests.getEstimatedSize()));
    return shortfall.faultsMet() == errorCount;
  }

  /// Returns a bucket count proportional to the operator's size, limited by the heap available for
  /// each state.
  private int computeBucketCount(OperatorDiff operator) {
    Operator first = operator.before();
    long targetCount =
        Math.max(operator.operator().bytes(), first == null ? 0 : first.bytes()) / BYTES_PER_BUCKET;
    long maxCount = Runtime.getRuntime().maxMemory() / 256 / operator.states().size();
    return Integer.highestOneBit(Math.clamp(Math.min(targetCount, maxCount), 256, MAX_BUCKETS));
  }

  private List<Partition> spillRows(
      OperatorDiff operator,
      Map<String, DigestBuckets> buckets,
      int count,
      TemporaryDirectory temporaryDirectory) {
    int bufferBytes = Math.clamp(memory / 4 / count, 1 << 10, 1 << 20);
    List<Partition> partitions = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      partitions.add(
          new Partition(
              new SpillFile(temporaryDirectory.resolve(i + "-before"), bufferBytes),
              new SpillFile(temporaryDirectory.resolve(i + "-after"), bufferBytes)));
    }
    for (boolean isBefore : List.of(true, false)) {
      scanRows(
          operator, isBefore, buckets, digests -> createSpillTask(isBefore, partitions, digests));
    }
    return partitions;
  }

  private static RowTask createSpillTask(
      boolean isBefore, List<Partition> partitions, DigestSink digests) {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    JsonGenerator json = Json.generator(text);
    RowJsonWriter fields = new RowJsonWriter(json);
    return (row, buckets) -> {
      int partitionIndex = buckets.getPartitionIndex(digests.digestIdentity(row));
      if (partitionIndex != DigestBuckets.SAME) {
        text.reset();
        fields.writeIdentity(row);
        int identityLength = text.size() + json.streamWriteOutputBuffered();
        fields.writeContent(row);
        json.flush();
        if (row.state().kind() == StateKind.TIMERS) {
          identityLength = text.size();
        }
        Partition partition = partitions.get(partitionIndex);
        (isBefore ? partition.before() : partition.after())
            .add(digests.digestRow(row), text.toByteArray(), identityLength);
      }
    };
  }

  private interface RowTask {
    void accept(RowCursor row, DigestBuckets buckets);
  }

  /// Runs a new task over each split of one snapshot, for the states that are keys of `buckets`.
  private void scanRows(
      OperatorDiff diff,
      boolean isBefore,
      Map<String, DigestBuckets> buckets,
      Function<DigestSink, RowTask> tasks) {
    Operator operator = isBefore ? diff.before() : diff.after();
    if (operator == null) {
      return;
    }
    Set<String> selectedStates = buckets.keySet();
    (isBefore ? before : after)
        .operator(operator.id().toString())
        .states(state -> selectedStates.contains(SnapshotDiff.getStateKey(state)))
        .scan(
            shortfall,
            progress,
            cursor -> {
              RowTask task = tasks.apply(new DigestSink(seed));
              IdentityHashMap<State, DigestBuckets> byState = new IdentityHashMap<>();
              Function<State, @Nullable DigestBuckets> find =
                  state -> buckets.get(SnapshotDiff.getStateKey(state));
              while (cursor.next()) {
                task.accept(
                    cursor, Objects.requireNonNull(byState.computeIfAbsent(cursor.state(), find)));
              }
              return true;
            },
            _ -> {});
  }

  private static Counts joinPartitions(
      StateRef state,
      DigestBuckets buckets,
      List<Partition> partitions,
      ReadCompleteness completeness,
      Consumer<RowChange> changes) {
    long[] added = {0};
    long[] removed = {0};
    long[] changed = {0};
    for (Partition partition : partitions) {
      // Identities are equal only if a key's decoded form omits a difference, or it is undecoded.
      Map<ByteBuffer, Deque<SpillFile.Entry>> unmatched = new LinkedHashMap<>();
      partition
          .before()
          .drain(beforeEntry ->
              unmatched
                  .computeIfAbsent(beforeEntry.identity(), _ -> new ArrayDeque<>(1))
                  .add(beforeEntry));
      partition
          .after()
          .drain(entry -> {
            Deque<SpillFile.Entry> beforeEntries = unmatched.get(entry.identity());
            SpillFile.Entry beforeEntry = beforeEntries == null ? null : beforeEntries.poll();
            if (beforeEntry == null
                ? completeness.before()
                : beforeEntry.digest() != entry.digest()) {
              (beforeEntry == null ? added : changed)[0]++;
              changes.accept(createRowChange(state, entry.identity(), beforeEntry, entry));
            }
          });
      if (!completeness.after()) {
        continue;
      }
      for (Deque<SpillFile.Entry> beforeEntries : unmatched.values()) {
        for (SpillFile.Entry beforeEntry : beforeEntries) {
          removed[0]++;
          changes.accept(createRowChange(state, beforeEntry.identity(), beforeEntry, null));
        }
      }
    }
    return new Counts(
        state, buckets.rowsBefore.sum(), buckets.rowsAfter.sum(), added[0], removed[0], changed[0]);
  }

  private static RowChange createRowChange(
      StateRef state,
      ByteBuffer identity,
      SpillFile.@Nullable Entry beforeEntry,
      SpillFile.@Nullable Entry afterEntry) {
    return new RowChange(
        state,
        toJsonObject(identity),
        beforeEntry == null ? null : toJsonObject(beforeEntry.content()),
        afterEntry == null ? null : toJsonObject(afterEntry.content()));
  }

  /// Converts `,"a":1,"b":2` to `{"a":1,"b":2}`.
  private static String toJsonObject(ByteBuffer fields) {
    String text = UTF_8.decode(fields.duplicate()).toString();
    return "{" + (text.isEmpty() ? "" : text.substring(1)) + "}";
  }
}
