package io.stateward.benchmarks.backend;

import static io.stateward.benchmarks.backend.BenchmarkedBackend.STATEWARD;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToDoubleBiFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/// Prints a Markdown table of [NexmarkRun]'s results for each size of managed memory.
@Command(
    name = "nexmark",
    description = "Nexmark's stateful queries, in 512 MB and in 64 MB.",
    mixinStandardHelpOptions = true,
    showDefaultValues = true)
final class NexmarkBenchmark implements Runnable {
  private enum ResultTable {
    IN_MEMORY(
        NexmarkRun.MANAGED_MEGABYTES, BenchmarkedBackend.TUNED, EnumSet.allOf(NexmarkQuery.class)),
    PAST_MEMORY(
        64,
        BenchmarkedBackend.PARTITIONED,
        EnumSet.of(
            NexmarkQuery.Q4,
            NexmarkQuery.Q7,
            NexmarkQuery.Q9,
            NexmarkQuery.Q18,
            NexmarkQuery.Q19,
            NexmarkQuery.Q20));

    final int managedMegabytes;
    final BenchmarkedBackend rocksDbPeer;

    @SuppressWarnings("ImmutableEnumChecker") // Never modified.
    final Set<NexmarkQuery> queries;

    ResultTable(int managedMegabytes, BenchmarkedBackend rocksDbPeer, Set<NexmarkQuery> queries) {
      this.managedMegabytes = managedMegabytes;
      this.rocksDbPeer = rocksDbPeer;
      this.queries = queries;
    }
  }

  @Parameters(description = "${COMPLETION-CANDIDATES}")
  private List<NexmarkQuery> selectedQueries = new ArrayList<>();

  @Option(names = "--tables", split = ",", description = "${COMPLETION-CANDIDATES}")
  private List<ResultTable> tables = List.of(ResultTable.values());

  @Mixin private final ComparisonOptions options = new ComparisonOptions();

  @Override
  public void run() {
    tables.forEach(this::printTable);
  }

  private void printTable(ResultTable table) {
    List<NexmarkQuery> queries =
        table.queries.stream()
            .filter(query -> selectedQueries.isEmpty() || selectedQueries.contains(query))
            .toList();
    if (queries.isEmpty()) {
      return;
    }
    int megabytes =
        Objects.requireNonNullElse(options.runOptions.managedMegabytes, table.managedMegabytes);
    RunOptions runOptions = options.runOptions.withManagedMemory(megabytes);
    List<BenchmarkedBackend> peers = options.listPeers(table.rocksDbPeer, BenchmarkedBackend.HEAP);
    System.out.printf(
        "%,d events in %d MB. A cell lists STATEWARD / %s.%n%n",
        runOptions.applyScale(NexmarkRun.EVENT_COUNT),
        megabytes,
        peers.stream().map(Enum::name).collect(joining(" / ")));
    System.out.println(
        "| Query | Time, s | CPU, s | Uploaded, MB | State, MB / managed |"
            + peers.stream().map(peer -> " Speed over " + peer + " |").collect(joining()));
    System.out.println("| --- ".repeat(5 + peers.size()) + "|");
    List<Comparison> comparisons = new ArrayList<>();
    for (NexmarkQuery query : queries) {
      Comparison comparison =
          Comparison.measure(
              query,
              peers,
              options.runCount,
              backend ->
                  options.measureRun(NexmarkRun.class, backend, runOptions.toArguments(query)));
      comparisons.add(comparison);
      // The default first peer does not compress, so its checkpoint has the state's actual size.
      double stateSize = comparison.computeMedian(peers.getFirst(), BenchmarkRun.STATE_MEGABYTES);
      printRow(
          query.name(),
          peers,
          comparison::computeMedian,
          "%.0f / %d".formatted(stateSize, megabytes));
    }
    printRow(
        "Sum",
        peers,
        (backend, metric) ->
            comparisons.stream().mapToDouble(it -> it.computeMedian(backend, metric)).sum(),
        "");
    System.out.printf(
        "| Geometric mean | | | | |%s%n%n",
        formatRatios(
            peers,
            peer ->
                Comparison.computeGeometricMean(
                    comparisons.stream()
                        .mapToDouble(it -> it.computeRatio(peer, BenchmarkRun.SECONDS)))));
  }

  private static void printRow(
      String label,
      List<BenchmarkedBackend> peers,
      ToDoubleBiFunction<BenchmarkedBackend, String> values,
      String stateSize) {
    double statewardSeconds = values.applyAsDouble(STATEWARD, BenchmarkRun.SECONDS);
    System.out.printf(
        "| %s | %s | %s | %s | %s |%s%n",
        label,
        formatCell(peers, "%.1f", it -> values.applyAsDouble(it, BenchmarkRun.SECONDS)),
        formatCell(peers, "%.0f", it -> values.applyAsDouble(it, BenchmarkRun.CPU_SECONDS)),
        formatCell(peers, "%.0f", it -> values.applyAsDouble(it, BenchmarkRun.UPLOADED_MEGABYTES)),
        stateSize,
        formatRatios(
            peers, peer -> values.applyAsDouble(peer, BenchmarkRun.SECONDS) / statewardSeconds));
  }

  private static String formatCell(
      List<BenchmarkedBackend> peers, String format, ToDoubleFunction<BenchmarkedBackend> values) {
    return Stream.concat(Stream.of(STATEWARD), peers.stream())
        .map(backend -> format.formatted(values.applyAsDouble(backend)))
        .collect(joining(" / "));
  }

  private static String formatRatios(
      List<BenchmarkedBackend> peers, ToDoubleFunction<BenchmarkedBackend> ratios) {
    return peers.stream()
        .map(peer -> " %.2fx |".formatted(ratios.applyAsDouble(peer)))
        .collect(joining());
  }
}
