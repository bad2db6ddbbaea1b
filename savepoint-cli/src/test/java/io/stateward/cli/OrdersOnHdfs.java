package io.stateward.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stateward.testdata.cluster.Hdfs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/// The input, output and savepoints of the example job, in a new HDFS directory.
final class OrdersOnHdfs {
  private final FileSystem files = Hdfs.getShared().getFileSystem();
  private final String directory = Hdfs.getShared().createDirectory();

  OrdersOnHdfs() throws IOException {
    files.mkdirs(new Path(resolvePath("in")));
  }

  String resolvePath(String name) {
    return directory + "/" + name;
  }

  /// Returns `leadingArguments`, followed by `job` and its `--input` and `--output` arguments.
  Object[] buildCommand(Object job, Object... leadingArguments) {
    var arguments = new ArrayList<>(List.of(leadingArguments));
    arguments.addAll(List.of(job, "--input", resolvePath("in"), "--output", resolvePath("out")));
    return arguments.toArray();
  }

  static List<String> createOrderIds(int count) {
    return IntStream.range(0, count).mapToObj(number -> "order-" + number).toList();
  }

  /// Writes the first `count` orders to the input, and waits until the job has emitted all of them.
  void sendOrders(int count) throws Exception {
    var temporaryFile = new Path(resolvePath("temporary"));
    try (var out = files.create(temporaryFile)) {
      out.write(String.join("\n", createOrderIds(count)).getBytes(UTF_8));
    }
    files.rename(temporaryFile, new Path(resolvePath("in/" + count)));
    JobTestUtils.waitUntil(
        count + " orders", () -> readEmittedOrders().stream().distinct().count() == count);
  }

  List<String> readEmittedOrders() throws IOException {
    var lines = new ArrayList<String>();
    for (FileStatus file : files.globStatus(new Path(resolvePath("out/part-*")))) {
      try (var in = files.open(file.getPath())) {
        lines.addAll(new String(in.readAllBytes(), UTF_8).lines().toList());
      }
    }
    return lines;
  }

  boolean exists(String uri) throws IOException {
    return files.exists(new Path(uri));
  }
}
