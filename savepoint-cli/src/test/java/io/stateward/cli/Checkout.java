package io.stateward.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/// A second checkout of the project, for tests that build it.
final class Checkout {
  private Checkout() {}

  /// Commits the working tree, including uncommitted changes, to a new bare repository in the
  /// parent directory of `clone`, and clones that repository by URL into `clone`.
  static Path cloneInto(Path clone) throws IOException, InterruptedException {
    Path origin = Files.createTempDirectory(clone.getParent(), "origin");
    String repository = "--git-dir=" + origin;
    String files = "--work-tree=" + JobTestUtils.ROOT;
    runGit(clone.getParent(), "init", "--bare", origin.toString());
    runGit(clone.getParent(), repository, files, "add", "--all");
    runGit(clone.getParent(), repository, files, "commit", "--message=The project");
    runGit(clone.getParent(), "clone", origin.toUri().toString(), clone.toString());
    return clone;
  }

  private static void runGit(Path directory, String... args)
      throws IOException, InterruptedException {
    List<String> git =
        List.of("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid");
    var process = new ProcessBuilder(Stream.concat(git.stream(), Stream.of(args)).toList());
    process.environment().keySet().removeIf(name -> name.startsWith("GIT_"));
    process.environment().put("GIT_CONFIG_GLOBAL", "/dev/null");
    IsolatedJvm.run(process.directory(directory.toFile()), directory).assertSuccess();
  }
}
