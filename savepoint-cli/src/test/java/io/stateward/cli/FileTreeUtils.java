package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/// File tree operations and assertions for the `gc`, `prune` and `copy` tests.
final class FileTreeUtils {
  private FileTreeUtils() {}

  /// Returns all files and symbolic links below `root`.
  static Set<Path> listFiles(Path root) throws IOException {
    try (Stream<Path> all = Files.walk(root)) {
      return all.filter(path -> !Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS))
          .collect(Collectors.toCollection(TreeSet::new));
    }
  }

  /// Copies `from` to `to` recursively and preserves attributes, like `cp -rp`.
  static Path copyTree(Path from, Path to) throws IOException {
    Files.createDirectories(to.getParent());
    try (Stream<Path> all = Files.walk(from)) {
      for (Path path : all.toList()) {
        Files.copy(path, to.resolve(from.relativize(path)), StandardCopyOption.COPY_ATTRIBUTES);
      }
    }
    return to;
  }

  static void deleteTree(Path root) throws IOException {
    org.apache.flink.util.FileUtils.deleteDirectory(root.toFile());
  }

  /// Runs `command`, asserts exit code 0, and returns the files that it deleted below `root`.
  static Set<Path> runAndListDeleted(Path root, Object... command) throws IOException {
    Set<Path> deleted = listFiles(root);
    CliResult.run(command).assertSuccess();
    deleted.removeAll(listFiles(root));
    return deleted;
  }

  /// Runs `command` and asserts that the set of files below `root` is unchanged.
  static CliResult runAndAssertUnchanged(Path root, Object... command) throws IOException {
    Set<Path> before = listFiles(root);
    CliResult result = CliResult.run(command);
    assertThat(listFiles(root)).isEqualTo(before);
    return result;
  }

  /// Parses the output of `ls --json` into a map from snapshot path to status.
  static Map<String, String> getSnapshotStatuses(CliResult listing) {
    Map<String, String> statuses = new LinkedHashMap<>();
    for (JsonNode entry : listing.assertSuccess().parseJson().get("snapshots")) {
      statuses.put(entry.get("path").asString(), entry.get("status").asString());
    }
    return statuses;
  }

  static Map<String, String> getSnapshotStatuses(Object directory) {
    return getSnapshotStatuses(CliResult.run("ls", "--json", directory));
  }

  /// Converts a `file:` URI to a local path.
  static Path toPath(String uri) {
    return Path.of(URI.create(uri));
  }
}
