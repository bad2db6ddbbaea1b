package io.stateward.benchmarks.storage;

import io.stateward.benchmarks.read.ProcessTimer;
import io.stateward.testdata.cluster.Hdfs;
import java.nio.file.Path;

/// The entry point of `benchmarks/storage`.
final class StorageBenchmark {
  private StorageBenchmark() {}

  /// Arguments: the repository root, and the user's `gc|copy [FILES]`.
  public static void main(String[] args) throws Exception {
    if (args.length < 2
        || args.length > 3
        || !args[1].matches("gc|copy")
        || (args.length == 3 && !args[2].matches("[1-9]\\d{2,6}"))) {
      System.err.println("usage: benchmarks/storage gc|copy [FILES], with 100 files or more");
      System.exit(2);
    }
    Path root = Path.of(args[0]);
    var launcher = new ProcessTimer(root, root.resolve("target/storage-benchmark"));
    // The first invocation may build the command, so it is not timed.
    launcher.run(launcher.buildStatewardCommand("--help"));
    var jobs = new HdfsJobs(Hdfs.getShared(), launcher.workDirectory());
    try {
      if (args[1].equals("gc")) {
        new GcPlanningBenchmark(launcher, jobs)
            .run(args.length > 2 ? Integer.parseInt(args[2]) : 100_000);
      } else {
        new CopyBenchmark(launcher, jobs).run(args.length > 2 ? Integer.parseInt(args[2]) : 2_000);
      }
    } finally {
      jobs.hdfs().shutDown();
    }
    System.exit(0);
  }
}
