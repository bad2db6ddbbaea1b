package io.stateward.benchmarks.backend;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.flink.configuration.Configuration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/// The options that vary a job's input and memory. The parent JVM passes them to each run.
final class RunOptions {
  /// A run's options follow its working directory, backend and job.
  private static final int FIRST_OPTION_INDEX = 3;

  @Option(names = "--scale", description = "The multiplier for the record and key counts.")
  double scale = 1;

  @Option(names = "--keys", description = "${COMPLETION-CANDIDATES}")
  KeyFormat keyFormat = KeyFormat.NUMBERED;

  @Option(
      names = "--skew",
      description =
          "The exponent of a Zipf distribution of the keys; 0 is uniform. In Nexmark, the fraction"
              + " of bids for the hot auction instead, by default 0.5.")
  @Nullable Double skew;

  @Option(names = "--memory", description = "The job's managed memory in MB, if not its own.")
  @Nullable Integer managedMegabytes;

  /// Parses the options among the arguments of a run's `main` method.
  static RunOptions parse(String[] args) {
    RunOptions options = new RunOptions();
    new CommandLine(options)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .parseArgs(Arrays.copyOfRange(args, FIRST_OPTION_INDEX, args.length));
    return options;
  }

  long applyScale(long count) {
    return Math.max(1, (long) (count * scale));
  }

  /// Returns a copy whose managed memory is `megabytes`.
  RunOptions withManagedMemory(int megabytes) {
    RunOptions copy = new RunOptions();
    copy.scale = scale;
    copy.keyFormat = keyFormat;
    copy.skew = skew;
    copy.managedMegabytes = megabytes;
    return copy;
  }

  /// Returns the arguments of a run of `job` that follow the backend.
  Object[] toArguments(Enum<?> job) {
    List<Object> arguments = new ArrayList<>(List.of(job, "--scale", scale, "--keys", keyFormat));
    if (skew != null) {
      arguments.add("--skew=" + skew);
    }
    if (managedMegabytes != null) {
      arguments.add("--memory=" + managedMegabytes);
    }
    return arguments.toArray();
  }

  /// Returns the configuration for a run's `args`, which start with its working directory and its
  /// backend.
  Configuration createConfiguration(String[] args, int defaultMegabytes) {
    return BenchmarkedBackend.valueOf(args[1])
        .createConfiguration(
            Path.of(args[0]), Objects.requireNonNullElse(managedMegabytes, defaultMegabytes));
  }
}
