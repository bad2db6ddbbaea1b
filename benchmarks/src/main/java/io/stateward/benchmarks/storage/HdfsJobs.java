package io.stateward.benchmarks.storage;

import io.stateward.benchmarks.read.ProcessTimer;
import io.stateward.testdata.cluster.Hdfs;
import io.stateward.testdata.history.SyntheticJobDirectory;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.flink.runtime.state.StreamStateHandle;

/// Creates synthetic job directories on HDFS.
///
/// @param temporaryDirectory the local directory for checkpoints before their upload
record HdfsJobs(Hdfs hdfs, Path temporaryDirectory) {
  /// Writes `count` files of `size` random bytes into the `shared` directory of `job`.
  List<StreamStateHandle> writeSharedFiles(String job, int count, int size) throws Exception {
    byte[] randomBytes = new byte[size];
    new Random(1).nextBytes(randomBytes);
    Callable<StreamStateHandle> write =
        () -> {
          String uri = job + "/shared/" + UUID.randomUUID();
          try (OutputStream out = hdfs.getFileSystem().create(toHadoopPath(uri), (short) 1)) {
            out.write(randomBytes);
          }
          return SyntheticJobDirectory.createAbsoluteHandle(uri, size);
        };
    List<StreamStateHandle> files = new ArrayList<>();
    try (ExecutorService pool = Executors.newFixedThreadPool(16)) {
      for (Future<StreamStateHandle> file :
          pool.invokeAll(Stream.generate(() -> write).limit(count).toList())) {
        files.add(file.get());
      }
    }
    return files;
  }

  /// Writes or replaces the `chk-ID` of `job` with references to `files`, and returns its URI.
  String writeCheckpoint(String job, long id, List<StreamStateHandle> files) throws IOException {
    Path local =
        SyntheticJobDirectory.create(ProcessTimer.recreateDirectory(temporaryDirectory))
            .writeCheckpoint(id, files);
    String uri = job + "/" + local.getFileName();
    deleteRecursively(uri);
    hdfs.getFileSystem()
        .copyFromLocalFile(toHadoopPath(local.toUri().toString()), toHadoopPath(uri));
    return uri;
  }

  /// Returns the total size of the files under `uri`.
  long getTotalBytes(String uri) throws IOException {
    return hdfs.getFileSystem().getContentSummary(toHadoopPath(uri)).getLength();
  }

  void deleteRecursively(String uri) throws IOException {
    hdfs.getFileSystem().delete(toHadoopPath(uri), true);
  }

  private static org.apache.hadoop.fs.Path toHadoopPath(String uri) {
    return new org.apache.hadoop.fs.Path(uri);
  }
}
