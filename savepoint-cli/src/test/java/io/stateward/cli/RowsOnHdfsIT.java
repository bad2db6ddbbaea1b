package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.testdata.cluster.Hdfs;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// `dump`, `query`, `diff` and `ttl` give the same results on HDFS as on local files.
class RowsOnHdfsIT {
  @ParameterizedTest
  @ValueSource(strings = {"first/canonical", "first/native", "second/native"})
  void readsTheSameRows(String name) throws Exception {
    Path local = SnapshotFixtures.getCartSnapshot(name);
    String remote = Hdfs.getShared().upload(local);

    assertThat(
            CliResult.run("dump", remote)
                .assertSuccess()
                .out()
                .equals(CliResult.run("dump", local).out()))
        .isTrue();
    assertThat(CliResult.run("dump", remote, "--key", "user-7").assertSuccess().out())
        .contains("\"value\":7}");
    assertThat(CliResult.run("query", remote, "SELECT count(*) FROM history").assertSuccess().out())
        .contains("150000");
    CliResult.run("diff", local, remote, "--rows").assertSuccess();
    CliResult.run("ttl", remote).assertSuccess();
  }

  @Test
  void writesOnlyNewFileOutsideSnapshot() throws Exception {
    Hdfs hdfs = Hdfs.getShared();
    String snapshot = hdfs.upload(SnapshotFixtures.getCartSnapshot("first/canonical"));
    var outputDirectory = new org.apache.hadoop.fs.Path(hdfs.createDirectory());
    String file = outputDirectory + "/rows.jsonl";

    CliResult.run("dump", snapshot, "--state", "total", "-o", file).assertSuccess();

    assertThat(hdfs.getFileSystem().listStatus(outputDirectory))
        .singleElement()
        .matches(written -> written.getPath().getName().equals("rows.jsonl"))
        .matches(written ->
            written.getLen() == CliResult.run("dump", snapshot, "--state", "total").out().length());
    CliResult.run("dump", snapshot, "-o", file).assertError(3, "already exists");
    CliResult.run("dump", snapshot, "-o", snapshot + "/rows.jsonl")
        .assertError(2, "inside the snapshot");
  }
}
