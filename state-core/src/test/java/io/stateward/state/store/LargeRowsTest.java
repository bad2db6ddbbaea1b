package io.stateward.state.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.state.Bytes;
import io.stateward.state.ChildJvm;
import io.stateward.state.Codec;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Scans of a map that is larger than the heap.
class LargeRowsTest {
  private static final int ROW_COUNT = 140;
  private static final int ROW_BYTES = 1 << 20;

  @ParameterizedTest
  @ValueSource(strings = {"cached", "evicted", "uncached"})
  void scansUseBoundedMemory(String mode, @TempDir Path directory) throws Exception {
    ChildJvm result = ChildJvm.runProgram(Program.class, directory, mode);
    assertThat(result.exitStatus()).as(result.output()).isZero();
    assertThat(result.output()).contains("empty=false", "iterated=" + ROW_COUNT, "cleared=true");
  }

  static final class Program {
    static void main(String[] args) {
      Bytes mapKey = Bytes.of(new byte[] {1});
      try (SharedMemory memory = new SharedMemory(512 << 20, !args[1].equals("uncached"));
          KeyedStore store = new KeyedStore(Path.of(args[0]), memory, List.of(), _ -> false)) {
        MapRows<Integer, byte[]> rows =
            new MapRows<>(
                store.getOrCreateTable("map", TableKind.MAP, false).asSortedTable(),
                Codec.INT,
                Codec.of(
                    (value, out) -> out.put(value, 0, value.length), in -> in.get(in.length())),
                TtlPolicy.NONE,
                true);
        for (int i = 0; i < ROW_COUNT; i++) {
          rows.put(mapKey, i, new byte[ROW_BYTES]);
        }
        if (args[1].equals("evicted")) {
          store.compact();
        }
        System.out.println("empty=" + rows.isEmpty(mapKey));
        AtomicInteger iteratedCount = new AtomicInteger();
        rows.iterator(mapKey)
            .forEachRemaining(entry -> {
              assertThat(entry.getKey()).isEqualTo(iteratedCount.getAndIncrement());
              assertThat(entry.getValue()).hasSize(ROW_BYTES);
            });
        System.out.println("iterated=" + iteratedCount);
        rows.clear(mapKey);
        System.out.println("cleared=" + rows.isEmpty(mapKey));
      }
    }

    private Program() {}
  }
}
