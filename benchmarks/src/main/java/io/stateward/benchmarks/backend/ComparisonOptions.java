package io.stateward.benchmarks.backend;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/// The options that select the backends of a comparison and the number of runs on each.
final class ComparisonOptions {
  @Mixin final RunOptions runOptions = new RunOptions();

  @Option(names = "--runs", description = "The number of runs per backend.")
  int runCount = 3;

  @Option(
      names = "--peer",
      split = ",",
      description = "The backends that replace the job's default peers: ${COMPLETION-CANDIDATES}.")
  private List<BenchmarkedBackend> selectedPeers = new ArrayList<>();

  @Option(names = "--beside", split = ",", description = "Additional backends to measure.")
  private List<BenchmarkedBackend> additionalBackends = new ArrayList<>();

  @Option(
      names = "--other-jar",
      description = "The stateward-backend.jar of another build, to measure as OTHER_BUILD.")
  private @Nullable Path otherJar;

  /// Returns the backends that Stateward is compared with.
  List<BenchmarkedBackend> listPeers(BenchmarkedBackend... defaultPeers) {
    SequencedSet<BenchmarkedBackend> peers =
        new LinkedHashSet<>(selectedPeers.isEmpty() ? List.of(defaultPeers) : selectedPeers);
    peers.addAll(additionalBackends);
    if (otherJar != null) {
      peers.add(BenchmarkedBackend.OTHER_BUILD);
    }
    return List.copyOf(peers);
  }

  /// Runs `mainClass` once on `backend`, in a child JVM.
  BenchmarkResult measureRun(Class<?> mainClass, BenchmarkedBackend backend, Object... arguments) {
    if (backend != BenchmarkedBackend.OTHER_BUILD) {
      return BenchmarkResult.measure(mainClass, backend, arguments);
    }
    if (otherJar == null || !Files.isRegularFile(otherJar)) {
      throw new IllegalArgumentException("--other-jar must name a file, but is " + otherJar);
    }
    return BenchmarkResult.measure(List.of(otherJar), mainClass, backend, arguments);
  }
}
