package io.stateward.savepoint.dump;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.io.UnreadableSnapshotException;
import io.stateward.savepoint.row.Rows;
import io.stateward.savepoint.row.Shortfall;
import io.stateward.testdata.types.OrderStateJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DumpTest {
  @TempDir Path directory;

  @Test
  void selectsFormatByFileExtension() throws IOException {
    try (Snapshot snapshot = Snapshot.open(OrderStateJob.getSnapshot("savepoint").toString())) {
      Dump dump = Dump.of(Rows.of(snapshot).state("tags").key("user-7"));

      assertThat(dump.writeTo(directory + "/rows.csv")).isEqualTo(1);
      assertThat(dump.writeTo(directory + "/rows.txt")).isEqualTo(1);
      assertThatIllegalStateException()
          .isThrownBy(() -> dump.withLimit(1).writeTo(directory + "/parts/"));
    }

    assertThat(Files.readAllLines(directory.resolve("rows.csv")))
        .hasSize(2)
        .last()
        .asString()
        .endsWith(",shop,tags,,user-7,,,,tag-2,,");
    assertThat(Files.readString(directory.resolve("rows.txt")))
        .endsWith("\"key\":\"user-7\",\"value\":\"tag-2\"}\n");
  }

  @Test
  void omitsUnreadableRowsOnlyWithShortfallArgument() throws IOException {
    Path truncated = Files.createDirectory(directory.resolve("truncated"));
    try (Stream<Path> files = Files.list(OrderStateJob.getSnapshot("savepoint"))) {
      for (Path file : files.toList()) {
        byte[] bytes = Files.readAllBytes(file);
        int length = file.endsWith("_metadata") ? bytes.length : bytes.length / 2;
        Files.write(truncated.resolve(file.getFileName()), Arrays.copyOf(bytes, length));
      }
    }
    try (Snapshot snapshot = Snapshot.open(truncated.toString())) {
      Dump dump = Dump.of(Rows.of(snapshot));
      for (String output : new String[] {"/rows.csv", "/parts/"}) {
        assertThatThrownBy(() -> dump.writeTo(directory + output))
            .isInstanceOf(UnreadableSnapshotException.class);
      }
      assertThat(directory.toFile().list()).containsExactly("truncated");

      var shortfall = new Shortfall();
      dump.writeTo(directory + "/rows.csv", shortfall);

      assertThat(shortfall.faults()).isNotEmpty();
      assertThat(directory.resolve("rows.csv")).exists();
    }
  }
}
