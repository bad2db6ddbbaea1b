package io.stateward.cli;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/// The training run for the AOT cache of the snapshot commands. It runs each of them on small
/// sample snapshots and ignores exit codes, since its only purpose is to load classes.
final class SnapshotTrainingRun {
  private static final List<String> SNAPSHOT_COMMANDS =
      List.of(
          "inspect",
          "inspect --json",
          "inspect --scan",
          "inspect --scan --json",
          "verify",
          "dump",
          "dump --key order-1",
          "dump --format csv");

  /// A rewrite without edits copies bytes, and one with edits runs other code for each record.
  private static final List<String> REWRITE_COMMANDS =
      List.of(
          "rewrite",
          "rewrite --delete-key order-1",
          "rewrite --purge-expired --at now --ttl seen=1h");

  private SnapshotTrainingRun() {}

  /// `args[0]` is the installation's directory.
  static void main(String[] args) throws IOException {
    runCommand(List.of("--help"));
    runCommand(List.of("--version"));
    try (DirectoryStream<Path> samples =
        Files.newDirectoryStream(Path.of(args[0], "training"), Files::isDirectory)) {
      for (Path sample : samples) {
        for (String command : SNAPSHOT_COMMANDS) {
          var arguments = new ArrayList<>(List.of(command.split(" ", -1)));
          arguments.add(sample.toString());
          runCommand(arguments);
        }
        for (String command : REWRITE_COMMANDS) {
          var arguments = new ArrayList<>(List.of(command.split(" ", -1)));
          arguments.addAll(List.of("--dry-run", sample.toString(), sample + "-rewritten"));
          runCommand(arguments);
        }
        runCommand(List.of("query", sample.toString(), "SELECT * FROM seen"));
        runCommand(List.of("search", sample.toString(), "order-1"));
        runCommand(List.of("diff", "--rows", sample.toString(), sample.toString()));
      }
    }
  }

  private static void runCommand(List<String> args) {
    OutputStream nullStream = OutputStream.nullOutputStream();
    Stateward.run(args, Map.of(), nullStream, nullStream);
  }
}
