package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.jobs.EchoJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Timeout(180)
class RunJarTest {
  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path temp;
  private Path echo;

  @BeforeEach
  void buildJobJar() throws IOException {
    echo = JobTestUtils.buildJar(EchoJob.class, temp);
  }

  @Test
  void passesArgumentsAfterJarToJob() {
    CliResult run =
        shell.run("run", "-Dpipeline.name=a=b", echo, "-d", "--help", "-Dk=v", "@file", "--");
    assertThat(run.assertSuccess().out().lines().filter(line -> line.startsWith("got ")))
        .containsExactly("got -d", "got --help", "got -Dk=v", "got @file", "got --");
    assertThat(shell.runDirectory()).isEmptyDirectory();
  }

  @Test
  void appliesFlinkFlagsToInfoPlan() {
    Path jar = JobTestUtils.getExamplePath("dedup.jar");
    var plan =
        shell
            .run(
                "info",
                "--json",
                "-parallelism",
                3,
                "-Dpipeline.max-parallelism=9",
                "-j",
                jar,
                "--ttl",
                "1d")
            .assertSuccess()
            .parseJson();
    assertThat(plan.get("operators").valueStream().map(operator -> operator.get("uid").asString()))
        .containsExactly("orders", "dedup", "count", "output");
    assertThat(plan.at("/operators/1/parallelism").asInt()).isEqualTo(3);
    assertThat(plan.at("/operators/1/maxParallelism").asInt()).isEqualTo(9);
    assertThat(
            shell
                .run("info", "-c", "io.stateward.testdata.examples.DedupJobV2", jar)
                .assertSuccess()
                .out())
        .contains("Execution Plan", plan.at("/operators/1/id").asString())
        .doesNotContain("Count orders");
  }

  @Test
  void reportsInvalidJar() throws IOException {
    byte[] jarBytes = Files.readAllBytes(echo);
    Path truncated =
        Files.write(temp.resolve("cut.jar"), Arrays.copyOf(jarBytes, jarBytes.length / 2));
    shell.run("run", truncated).assertError(3, "cut.jar is neither a valid jar");
    shell.run("run", temp.resolve("none.jar")).assertError(3, "none.jar: no such file");
    shell.run("run", temp).assertError(3, "is a directory");
    shell.run("run", "-c", "no.Such", echo).assertError(3, "main class", "no.Such");
    shell.run("run", "-c", "java.lang.String", echo).assertError(3, "main(String[])");
    shell.run("run", "-C", temp.resolve("udf.jar"), echo).assertError(3, "udf.jar: no such file");
    shell
        .run("run", echo, "throw-in-main")
        .assertError(3, "EchoJob.jar failed: no broker is configured");
    shell.run("run", "-Dparallelism.default=many", echo, "a").assertError(3, "many");
  }

  @Test
  void reportsJobFailureCaughtByMain() {
    shell
        .run("run", echo, "throw-in-job", "swallow")
        .assertError(3, "ArithmeticException: bad record");
  }

  @Test
  void reportsSnapshotErrorCaughtByMain() throws IOException {
    shell
        .run("run", "-d", "-s", temp.resolve("gone"), echo, "swallow")
        .assertError(3, "does not exist");
    shell.run("run", "-d", "-s", temp, echo, "a").assertError(3, "has no _metadata");
    Files.write(temp.resolve("_metadata"), new byte[] {0x49, 0x60, 0x67, 0x2d, 0, 0, 0, 6, 0});
    shell.run("run", "-d", "-fromSavepoint", temp, echo, "a").assertError(1, "_metadata");
    assertThat(shell.runDirectory()).isEmptyDirectory();
  }

  @Test
  void exitsWith2OnUsageError() {
    shell.run("run").assertError(2, "missing JOB");
    shell.run("run", "--detach", echo).assertError(2, "--detach");
    shell.run("run", "-p", 0, echo).assertError(2, "-p");
    shell.run("run", "-m", "somewhere", echo).assertError(2, "HOST:PORT");
    shell.run("run", "-t", "kubernetes-session", echo).assertError(2, "not supported");
    shell.run("savepoint").assertError(2, "JOB_ID");
    shell.run("cancel", "12ab").assertError(2, "not a job id");
  }
}
