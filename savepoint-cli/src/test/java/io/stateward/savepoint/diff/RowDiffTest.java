package io.stateward.savepoint.diff;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.SnapshotFixtures;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.row.Rows;
import io.stateward.savepoint.row.Shortfall;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RowDiffTest {
  @Test
  void reportsSameChangesWithAndWithoutSpilling() {
    List<String> inMemory = computeChanges(64 << 20);

    assertThat(computeChanges(1))
        .hasSize(SnapshotFixtures.CART_KEY_COUNT / 100 + 3)
        .isEqualTo(inMemory);
  }

  private static List<String> computeChanges(long memory) {
    List<String> changes = new ArrayList<>();
    try (Snapshot a = Snapshot.open(SnapshotFixtures.getCartSnapshot("first/native").toString());
        Snapshot b = Snapshot.open(SnapshotFixtures.getCartSnapshot("second/native").toString())) {
      new RowDiff(Rows.of(a), Rows.of(b), new Shortfall(), ProgressListener.NONE, memory)
          .run(
              SnapshotDiff.of(a, b),
              row -> changes.add(row.state() + row.identity() + row.before() + row.after()));
    }
    return changes.stream().sorted().toList();
  }
}
