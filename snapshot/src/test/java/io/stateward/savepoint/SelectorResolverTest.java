package io.stateward.savepoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.savepoint.io.SelectionException;
import io.stateward.savepoint.metadata.Metadata;
import io.stateward.savepoint.metadata.OperatorEntry;
import io.stateward.savepoint.metadata.OperatorId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SelectorResolverTest {
  @TempDir Path directory;

  private Snapshot createSnapshot(int version, OperatorEntry... operators) throws IOException {
    byte[] properties = version > 3 ? InstantiationUtil.serializeObject(null) : new byte[0];
    Files.write(
        directory.resolve("_metadata"),
        FlinkMetadata.write(new Metadata(version, 1, List.of(), List.of(operators), properties)));
    return Snapshot.open(directory.toString());
  }

  private static OperatorEntry createOperatorEntry(String uid, String name) throws IOException {
    try (Snapshot heap = Snapshot.open(SnapshotFormatFixture.HEAP.getPath().toString())) {
      return heap.operator("orders").entry().withIdentity(OperatorId.ofUid(uid), uid, name);
    }
  }

  @Test
  void resolvesOperatorByUidNameOrIdPrefix() throws IOException {
    try (Snapshot snapshot =
        createSnapshot(
            6,
            createOperatorEntry("left", "Join"),
            createOperatorEntry("right", "Join"),
            createOperatorEntry("third", "left"),
            createOperatorEntry("a/b", "Unique"))) {
      assertThat(snapshot.operator("left").uid()).isEqualTo("left");
      assertThat(snapshot.operator("Unique").uid()).isEqualTo("a/b");
      assertThat(
              snapshot
                  .operator(
                      OperatorId.ofUid("right").toString().substring(0, 6).toUpperCase(Locale.ROOT))
                  .uid())
          .isEqualTo("right");
      assertThatThrownBy(() -> snapshot.operator("Join"))
          .isInstanceOf(SelectionException.class)
          .hasMessageContaining("left (Join), right (Join)");
      assertThatThrownBy(() -> snapshot.operator(""))
          .hasMessageContainingAll("No operator", "a/b (Unique)");
    }
  }

  @Test
  void resolvesUidByHashIfUidIsNotStored() throws IOException {
    try (Snapshot snapshot =
        createSnapshot(
            3, createOperatorEntry("left", "Join"), createOperatorEntry("right", "Join"))) {
      assertThat(snapshot.operator("right").uid()).isNull();
      assertThat(snapshot.state("right/total").operator().id())
          .isEqualTo(OperatorId.ofUid("right"));
    }
  }

  @Test
  void requiresOperatorForAmbiguousStateName() throws IOException {
    try (Snapshot snapshot =
        createSnapshot(
            6, createOperatorEntry("left", "Join"), createOperatorEntry("a/b", "Join"))) {
      assertThat(snapshot.states("total")).hasSize(2);
      assertThat(snapshot.state("a/b/_timer_state/event_due"))
          .hasToString("a/b/_timer_state/event_due");
      assertThatThrownBy(() -> snapshot.state("total"))
          .hasMessageContaining("left/total, a/b/total");
      assertThatThrownBy(() -> snapshot.states("Join/total"))
          .hasMessageContaining("several operators");
      assertThatThrownBy(() -> snapshot.states("left/nothing"))
          .hasMessageContainingAll("No state", "left/items");
    }
  }
}
