package io.stateward.savepoint.inspect;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.Snapshot;
import io.stateward.testdata.history.SyntheticJobDirectory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OperatorStatisticsTest {
  @TempDir Path directory;

  /// The largest of 20 units has `largestBytes`, and each of the others `otherBytes`.
  @ParameterizedTest
  @CsvSource({
    "1000000, 1000000, false, false",
    "1500000, 1000000, false, false",
    "1600000, 1000000, true, false",
    "18000000, 1000000, true, false",
    "19000000, 1000000, true, true",
    "1048575, 0, false, false",
    "1048576, 0, true, true"
  })
  void reportsSkewAboveRatioAndSizeThresholds(
      long largestBytes, long otherBytes, boolean subtaskSkew, boolean keyGroupSkew)
      throws IOException {
    long[] bytes = new long[20];
    Arrays.fill(bytes, otherBytes);
    bytes[3] = largestBytes;
    try (Snapshot snapshot =
        Snapshot.open(SyntheticJobDirectory.writeSavepoint(directory, 1).toString())) {
      var scan =
          new OperatorStatistics(
              snapshot.operators().getFirst(), List.of(), new Skew(bytes), new Skew(bytes));
      assertThat(scan.findSubtaskSkew().isPresent()).isEqualTo(subtaskSkew);
      assertThat(scan.findKeyGroupSkew().isPresent()).isEqualTo(keyGroupSkew);
    }
  }
}
