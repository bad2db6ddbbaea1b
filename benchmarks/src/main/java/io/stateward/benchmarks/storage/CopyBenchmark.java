package io.stateward.benchmarks.storage;

import io.stateward.benchmarks.read.ProcessTimer;
import java.io.File;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FsShell;

/// Times `copy` against Hadoop's `FsShell`, from HDFS to HDFS. `FsShell` copies the job directory,
/// which contains only the checkpoint's files. It neither verifies the files nor rewrites their
/// paths.
record CopyBenchmark(ProcessTimer launcher, HdfsJobs jobs) {
  private static final int FILE_SIZE = 64 << 10;
  private static final int ROUNDS = 3;

  /// The single-threaded baseline. It can take minutes, so it runs only in the first round.
  private static final String SERIAL_BASELINE = "FsShell -cp";

  void run(int fileCount) throws Exception {
    String rootUri = jobs.hdfs().createDirectory();
    String job = rootUri + "/job";
    String out = rootUri + "/copy";
    String checkpoint =
        jobs.writeCheckpoint(job, 1, jobs.writeSharedFiles(job, fileCount, FILE_SIZE));
    Map<String, ProcessBuilder> commands = new LinkedHashMap<>();
    ProcessBuilder copy = launcher.buildStatewardCommand("copy", checkpoint, out);
    copy.environment().putAll(jobs.hdfs().getEnvironment());
    commands.put("stateward copy", copy);
    commands.put(SERIAL_BASELINE, buildFsShellCommand("-cp", job, out));
    commands.put("FsShell -cp -d -t 16", buildFsShellCommand("-cp", "-d", "-t", 16, job, out));
    Map<String, List<Double>> times = new LinkedHashMap<>();
    for (int round = 0; round < ROUNDS; round++) {
      for (Map.Entry<String, ProcessBuilder> command : commands.entrySet()) {
        double seconds = launcher.run(command.getValue()).seconds();
        if (jobs.getTotalBytes(out) < (long) fileCount * FILE_SIZE) {
          throw new IllegalStateException(
              command.getKey()
                  + " copied "
                  + jobs.getTotalBytes(out)
                  + " bytes, expected at least "
                  + (long) fileCount * FILE_SIZE);
        }
        System.err.printf("%s took %.1f s%n", command.getKey(), seconds);
        jobs.deleteRecursively(out);
        times.computeIfAbsent(command.getKey(), _ -> new ArrayList<>()).add(seconds);
      }
      commands.remove(SERIAL_BASELINE);
    }
    System.out.printf(
        "A checkpoint of %,d files of %d KiB. Whole processes; the median of the rounds.%n%n",
        fileCount, FILE_SIZE >> 10);
    double statewardSeconds = computeMedian(times.values().iterator().next());
    times.forEach((name, rounds) ->
        System.out.printf(
            "%-22s %6.1f s %6.2fx   (%s)%n",
            name,
            computeMedian(rounds),
            computeMedian(rounds) / statewardSeconds,
            String.join(", ", rounds.stream().map("%.1f"::formatted).toList())));
  }

  /// Returns an `FsShell` command. `FsShell` reads its configuration from the class path.
  private ProcessBuilder buildFsShellCommand(Object... arguments) {
    ProcessBuilder shell = launcher.buildJavaCommand(FsShell.class, arguments);
    List<String> commandLine = new ArrayList<>(shell.command());
    int classPathIndex = commandLine.indexOf("-cp") + 1;
    String configuration = jobs.hdfs().getEnvironment().get("HADOOP_CONF_DIR");
    commandLine.set(
        classPathIndex, configuration + File.pathSeparator + commandLine.get(classPathIndex));
    return shell.command(commandLine);
  }

  private static double computeMedian(List<Double> values) {
    return values.stream().sorted().toList().get(values.size() / 2);
  }
}
