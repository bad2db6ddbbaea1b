package io.stateward.savepoint;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// The part of [OlderFlinkIT] that runs on Flink 1.20. It writes its results to files.
final class OlderFlink {
  private OlderFlink() {}

  /// With no arguments, writes the sample snapshots. Otherwise restores one savepoint for each four
  /// arguments: its path, the backend, the operator uid, and comma-separated `OLD=NEW` state names.
  public static void main(String[] args) throws Exception {
    if (args.length == 0) {
      for (SnapshotFormatFixture sample :
          List.of(
              SnapshotFormatFixture.CANONICAL,
              SnapshotFormatFixture.NATIVE,
              SnapshotFormatFixture.INCREMENTAL)) {
        Files.writeString(Path.of(sample.name()), sample.getPath().toString());
      }
    }
    for (int i = 0; i < args.length; i += 4) {
      Map<String, String> names =
          Stream.of(args[i + 3].split(",", -1))
              .map(pair -> pair.split("=", 2))
              .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
      Files.write(
          Path.of(args[i] + ".found"),
          SampleJob.restore(Path.of(args[i]), args[i + 1], args[i + 2], names));
    }
  }
}
