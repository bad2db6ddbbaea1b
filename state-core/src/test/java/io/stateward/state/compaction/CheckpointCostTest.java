package io.stateward.state.compaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.state.Bytes;
import io.stateward.state.store.KeyedStore;
import io.stateward.state.store.SharedMemory;
import io.stateward.state.store.TableKind;
import io.stateward.state.table.PointTable;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// The files and bytes that incremental checkpoints would upload, for a table without a TTL.
class CheckpointCostTest {
  private final SharedMemory memory = new SharedMemory(128 << 20, true);
  private final Random random = new Random(1);
  private final Set<String> uploadedFiles = new HashSet<>();
  private @TempDir Path directory;
  private KeyedStore store;
  private PointTable table;

  @BeforeEach
  void openStore() {
    store = new KeyedStore(directory, memory, List.of(), _ -> false);
    table = store.getOrCreateTable("state", TableKind.LIST, false).asPointTable();
  }

  @AfterEach
  void closeStore() {
    store.close();
    memory.close();
  }

  @Test
  void compressesByDefault() {
    Bytes value =
        Bytes.of("{\"status\":\"DELIVERED\"},".repeat(8).getBytes(StandardCharsets.UTF_8));
    for (int i = 0; i < 10_000; i++) {
      table.put(encodeLong(i), value);
    }
    assertThat(uploadNewFiles()).isLessThan(10_000L * value.length() / 8);
  }

  @Test
  void doesNotRewriteLargeFileForSmallFlushes() {
    for (int i = 0; i < 20_000; i++) {
      table.put(encodeLong(random.nextLong()), createRandomValue(200));
    }
    long stateBytes = uploadNewFiles();
    long uploadedBytes = 0;
    for (int checkpoint = 0; checkpoint < 40; checkpoint++) {
      for (int i = 0; i < 20; i++) {
        table.put(encodeLong(random.nextLong()), createRandomValue(200));
      }
      uploadedBytes += uploadNewFiles();
      assertThat(listFiles()).hasSizeLessThanOrEqualTo(4);
    }
    assertThat(uploadedBytes).isLessThan(stateBytes / 4);
  }

  @Test
  void doesNotUploadLongListAgainAfterItIsRead() {
    Bytes key = encodeLong(1);
    table.append(key, createRandomValue(1_000_000));
    uploadNewFiles();
    long uploadedBytes = 0;
    Bytes list = new Bytes();
    for (int checkpoint = 1; checkpoint <= 20; checkpoint++) {
      table.append(key, createRandomValue(9));
      table.get(key, list);
      table.append(key, createRandomValue(9));
      uploadedBytes += uploadNewFiles();
    }
    assertThat(uploadedBytes).isLessThan(100_000);

    table.get(key, list);
    assertThat(list.length()).isEqualTo(1_000_000 + 40 * 10);
    store.compact();
    Bytes stored = new Bytes();
    table.get(key, stored);
    assertThat(stored.toArray()).isEqualTo(list.toArray());
  }

  @Test
  void boundsFileCountWithIncreasingKeys() {
    for (int checkpoint = 0; checkpoint < 120; checkpoint++) {
      table.put(encodeLong(checkpoint), createRandomValue(5_000));
      uploadNewFiles();
      assertThat(listFiles()).hasSizeLessThan(20);
    }
    for (int key = 0; key < 120; key++) {
      assertThat(table.get(encodeLong(key), new Bytes())).isTrue();
    }
  }

  private long uploadNewFiles() {
    store.flush();
    store.runDueCompactions();
    return listFiles().stream()
        .filter(file -> uploadedFiles.add(file.getName()))
        .mapToLong(File::length)
        .sum();
  }

  private List<File> listFiles() {
    return Stream.of(directory.toFile().listFiles((_, name) -> name.endsWith(".sst"))).toList();
  }

  private Bytes createRandomValue(int length) {
    byte[] value = new byte[length];
    random.nextBytes(value);
    return Bytes.of(value);
  }

  private static Bytes encodeLong(long value) {
    Bytes bytes = new Bytes();
    bytes.putLong(value);
    return bytes;
  }
}
