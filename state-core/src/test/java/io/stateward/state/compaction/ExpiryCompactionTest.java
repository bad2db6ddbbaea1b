package io.stateward.state.compaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.state.Bytes;
import io.stateward.state.Codec;
import io.stateward.state.ManualClock;
import io.stateward.state.Ttl;
import io.stateward.state.store.KeyedStore;
import io.stateward.state.store.ListRows;
import io.stateward.state.store.MapRows;
import io.stateward.state.store.SharedMemory;
import io.stateward.state.store.StateTable;
import io.stateward.state.store.TableKind;
import io.stateward.state.store.TtlPolicy;
import io.stateward.state.store.ValueRows;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/// Disk use and uploads under a TTL, on a manual clock. A step writes rows, runs the due
/// compactions and counts the new files as an incremental checkpoint would upload them.
class ExpiryCompactionTest {
  private static final Duration TTL = Duration.ofHours(1);
  private static final int VALUE_BYTES = 400;
  private static final int ENTRIES_PER_TTL = 4800;
  private static final double LIVE_BYTES = ENTRIES_PER_TTL * (VALUE_BYTES + 20.0);

  enum Workload {
    VALUE,
    MAP,
    LIST,
    /// The same 20 lists, which are never read.
    APPENDED_LIST,
    /// The same keys, four times in each TTL.
    OVERWRITTEN_VALUE
  }

  private final ManualClock clock = new ManualClock(1_800_000_000_000L);
  private final TtlPolicy policy = new TtlPolicy(Ttl.of(TTL), clock);
  private final SharedMemory memory = new SharedMemory(16 << 20, true);
  private final Set<String> uploadedFiles = new HashSet<>();
  private @TempDir Path directory;
  private KeyedStore store;
  private StateTable table;
  private long entryCount;
  private long uploadedBytes;

  @BeforeEach
  void openStore() {
    store = new KeyedStore(directory, memory, List.of(), _ -> true);
  }

  @AfterEach
  void closeStore() {
    store.close();
    memory.close();
  }

  @ParameterizedTest
  @CsvSource({
    "VALUE, 4",
    "VALUE, 48",
    "MAP, 12",
    "LIST, 12",
    "APPENDED_LIST, 4",
    "APPENDED_LIST, 48"
  })
  void boundsDiskUseAndUploadsOverTenTtls(Workload workload, int stepsPerTtl) {
    LongConsumer writer = openState(workload, StateTable.DEFAULT_PERIODIC_COMPACTION_TIME);
    long peakBytes = 0;
    for (int step = 0; step < 10 * stepsPerTtl; step++) {
      runStep(writer, ENTRIES_PER_TTL / stepsPerTtl, TTL.dividedBy(stepsPerTtl));
      peakBytes = Math.max(peakBytes, store.getBytesOnDisk());
    }
    assertThat(peakBytes / LIVE_BYTES).isBetween(0.7, 1.5);
    assertThat(uploadedBytes / (10 * LIVE_BYTES)).isLessThan(3.5);

    for (int step = 0; step < 16; step++) {
      runStep(writer, 0, TTL.dividedBy(8));
    }
    assertThat(store.getBytesOnDisk()).isZero();
  }

  @Test
  void mergesTimeWindowsWhoseRowsAreOverwritten() {
    LongConsumer writer =
        openState(Workload.OVERWRITTEN_VALUE, StateTable.DEFAULT_PERIODIC_COMPACTION_TIME);
    for (int step = 0; step < 96; step++) {
      runStep(writer, ENTRIES_PER_TTL / 48, TTL.dividedBy(48));
      assertThat(store.getBytesOnDisk() / (LIVE_BYTES / 4)).isLessThan(1.7);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"VALUE", "MAP", "LIST", "APPENDED_LIST"})
  void uploadsNothingWhileIdleAndUnexpiredAlsoAfterRestore(Workload workload) {
    LongConsumer writer = openState(workload, StateTable.DEFAULT_PERIODIC_COMPACTION_TIME);
    for (int step = 0; step < 6; step++) {
      runStep(writer, 500, Duration.ofSeconds(1));
    }
    long expectedBytes = uploadedBytes;
    for (int step = 0; step < 18; step++) {
      if (step == 9) {
        store.close();
        openStore();
        writer = openState(workload, StateTable.DEFAULT_PERIODIC_COMPACTION_TIME);
      }
      runStep(writer, 0, TTL.dividedBy(20));
    }
    assertThat(uploadedBytes).isEqualTo(expectedBytes);

    runStep(writer, 0, TTL);
    assertThat(store.getBytesOnDisk()).isZero();
    assertThat(uploadedBytes).isEqualTo(expectedBytes);
  }

  @Test
  void rewritesFileOfMixedAgesOnceAThirdHasExpired() {
    LongConsumer writer = openState(Workload.VALUE, StateTable.DEFAULT_PERIODIC_COMPACTION_TIME);
    writeFileOfMixedAges(writer);
    long initialBytes = store.getBytesOnDisk();
    runStep(writer, 0, TTL.dividedBy(5));
    assertThat(store.getBytesOnDisk()).isEqualTo(initialBytes);
    runStep(writer, 0, TTL.multipliedBy(3).dividedBy(10));
    assertThat(table.getReclaimedRowCount()).isEqualTo(ENTRIES_PER_TTL / 2 + 1);
  }

  @Test
  void compactsFilesOlderThanPeriodicCompactionTime() {
    LongConsumer writer = openState(Workload.VALUE, TTL.dividedBy(10));
    writeFileOfMixedAges(writer);
    runStep(writer, 0, TTL.dividedBy(20));
    assertThat(table.getReclaimedRowCount()).isZero();
    runStep(writer, 0, TTL.dividedBy(20));
    assertThat(table.getReclaimedRowCount()).isEqualTo(ENTRIES_PER_TTL / 10 + 1);
  }

  @Test
  void startsNoCompactionByTimeIfPeriodicCompactionTimeIsZero() {
    LongConsumer writer = openState(Workload.VALUE, Duration.ZERO);
    writeFileOfMixedAges(writer);
    runStep(writer, 0, TTL.multipliedBy(2));
    assertThat(table.getReclaimedRowCount()).isZero();
    store.compact();
    assertThat(table.getReclaimedRowCount()).isEqualTo(ENTRIES_PER_TTL);
  }

  private void writeFileOfMixedAges(LongConsumer writer) {
    runStep(writer, ENTRIES_PER_TTL, TTL);
  }

  private void runStep(LongConsumer writer, int entries, Duration duration) {
    for (int i = 0; i < entries; i++) {
      writer.accept(entryCount++);
      clock.advance(duration.toMillis() / entries);
    }
    store.flush();
    clock.advance(entries == 0 ? duration.toMillis() : 0);
    store.runDueCompactions();
    uploadedBytes +=
        Stream.of(directory.toFile().listFiles((_, name) -> name.endsWith(".sst")))
            .filter(file -> uploadedFiles.add(file.getName()))
            .mapToLong(File::length)
            .sum();
  }

  private LongConsumer openState(Workload workload, Duration periodicCompactionTime) {
    TableKind kind =
        switch (workload) {
          case VALUE, OVERWRITTEN_VALUE -> TableKind.VALUE;
          case MAP -> TableKind.MAP;
          case LIST, APPENDED_LIST -> TableKind.LIST;
        };
    table = store.getOrCreateTable("state", kind, true);
    table.configureTtlCompaction(
        policy,
        () ->
            element -> {
              element.skip(Long.BYTES);
              Codec.BYTES.read(element);
            },
        periodicCompactionTime);
    if (kind == TableKind.MAP) {
      var maps = new MapRows<>(table.asSortedTable(), Codec.LONG, Codec.BYTES, policy, true);
      return index -> maps.put(createKey(index / 4), index, createValue(index));
    }
    var values = new ValueRows<>(table.asPointTable(), Codec.BYTES, policy);
    var lists = new ListRows<>(table.asPointTable(), Codec.BYTES, policy);
    return switch (workload) {
      case LIST -> index -> lists.addAll(createKey(index / 4), List.of(createValue(index)));
      case APPENDED_LIST ->
          index -> lists.addAll(createKey(index % 20), List.of(createValue(index)));
      case OVERWRITTEN_VALUE ->
          index -> values.put(createKey(index % (ENTRIES_PER_TTL / 4)), createValue(index));
      case VALUE, MAP -> index -> values.put(createKey(index), createValue(index));
    };
  }

  /// Incompressible, so that a file has the size of its rows.
  private static byte[] createValue(long seed) {
    byte[] value = new byte[VALUE_BYTES];
    new SplittableRandom(~seed).nextBytes(value);
    return value;
  }

  private static Bytes createKey(long seed) {
    Bytes key = new Bytes();
    key.putLong(new SplittableRandom(seed).nextLong());
    return key;
  }
}
