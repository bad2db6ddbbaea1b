package io.stateward.benchmarks.storage;

import io.stateward.benchmarks.read.ProcessTimer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.flink.runtime.state.StreamStateHandle;

/// Times a `gc` dry run with a 256 MB heap, on the same directories with 10% and 100% of the files.
record GcPlanningBenchmark(ProcessTimer launcher, HdfsJobs jobs) {
  private static final int JOB_COUNT = 10;
  private static final int CHECKPOINTS_PER_JOB = 5;
  private static final String ROW_FORMAT = "%10s %10s %16s %10s%n";

  void run(int fileCount) throws Exception {
    System.out.printf(
        "gc with -Xmx256m over %d jobs of %d checkpoints, which use half of the files.%n%n",
        JOB_COUNT, CHECKPOINTS_PER_JOB);
    System.out.printf(ROW_FORMAT, "files", "unused", "NameNode calls", "time");
    String rootUri = jobs.hdfs().createDirectory();
    List<List<StreamStateHandle>> shared =
        Stream.<List<StreamStateHandle>>generate(ArrayList::new).limit(JOB_COUNT).toList();
    for (int filesPerJob : List.of(fileCount / JOB_COUNT / 10, fileCount / JOB_COUNT)) {
      for (int index = 0; index < JOB_COUNT; index++) {
        String job = rootUri + "/job-" + index;
        List<StreamStateHandle> sstFiles = shared.get(index);
        sstFiles.addAll(jobs.writeSharedFiles(job, filesPerJob - sstFiles.size(), 0));
        for (int id = 1; id <= CHECKPOINTS_PER_JOB; id++) {
          jobs.writeCheckpoint(job, id, sstFiles.subList(0, filesPerJob / 2));
        }
      }
      measurePlanning(
          rootUri, JOB_COUNT * filesPerJob, JOB_COUNT * (filesPerJob - filesPerJob / 2));
    }
  }

  private void measurePlanning(String rootUri, int fileCount, int unusedCount) throws Exception {
    ProcessBuilder gc =
        launcher.buildStatewardCommand("gc", rootUri, "--older-than=0s", "-t", "local");
    gc.environment().put("STATEWARD_OPTS", "-Xmx256m");
    long before = jobs.hdfs().getRpcCount();
    ProcessTimer.Run run =
        launcher.run(gc).requireOutput("Would delete " + formatCount(unusedCount) + " files");
    System.out.printf(
        ROW_FORMAT,
        formatCount(fileCount),
        formatCount(unusedCount),
        formatCount(jobs.hdfs().getRpcCount() - before),
        String.format("%.1f s", run.seconds()));
  }

  private static String formatCount(long number) {
    return String.format(Locale.ROOT, "%,d", number);
  }
}
