package io.stateward.savepoint.check;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.flink.StatewardBackendFactory;
import io.stateward.flink.deploy.DeploymentTarget;
import io.stateward.flink.job.JobDescription;
import io.stateward.flink.job.Program;
import io.stateward.flink.probe.ProbeSession;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.check.RestoreFinding.Code;
import io.stateward.testdata.types.CountingSource;
import io.stateward.testdata.types.IdleJobSnapshotter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.management.BadAttributeValueExpException;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// Changes that every serializer reports as compatible, and that only stored rows reveal.
@Timeout(300)
class TrialRestoreTest {
  private static final List<String> KRYO_OPERATORS =
      List.of("value", "list", "map", "lazy", "window", "operator", "broadcast");

  private static final Map<String, Path> SNAPSHOTS = new HashMap<>();

  @TempDir static Path directory;
  private static ProbeSession session;

  @TempDir Path copy;

  @BeforeAll
  static void takeSnapshots() throws Exception {
    session = ProbeSession.open(Optional.empty());
    try (MiniCluster flink = IdleJobSnapshotter.startCluster()) {
      var rocksDb =
          Map.of("state.backend.type", "rocksdb", "execution.checkpointing.incremental", "true");
      try (var job = new IdleJobSnapshotter(flink, directory, rocksDb, 100, TrialJob.ORIGINAL)) {
        SNAPSHOTS.put("canonical", job.getCanonicalSavepoint());
        SNAPSHOTS.put("native", job.takeNativeSavepoint());
        SNAPSHOTS.put("checkpoint", job.takeCheckpoint());
      }
      var heap = Map.of("execution.checkpointing.snapshot-compression", "true");
      try (var job = new IdleJobSnapshotter(flink, directory, heap, 100, TrialJob.ORIGINAL)) {
        SNAPSHOTS.put("heap", job.takeNativeSavepoint());
      }
      try (var job =
          new IdleJobSnapshotter(flink, directory, heap, 1, TrialRestoreTest::storeThrowable)) {
        SNAPSHOTS.put("java", job.getCanonicalSavepoint());
      }
    }
  }

  @AfterAll
  static void closeSession() {
    session.close();
  }

  @ParameterizedTest
  @CsvSource({"canonical, hashmap", "canonical, stateward", "checkpoint, rocksdb", "heap, hashmap"})
  void acceptsUnchangedJob(String format, String backend) throws Exception {
    RestoreReport report = check(SNAPSHOTS.get(format), TrialJob.ORIGINAL, backend);

    assertThat(indexErrors(report)).isEmpty();
    assertThat(report.findings())
        .noneMatch(finding -> finding.message().contains("were not verified"))
        .anyMatch(finding ->
            finding.code() == Code.UNVERIFIED
                && finding.message().contains("'profile' is not registered on opening"));
  }

  @ParameterizedTest
  @CsvSource({
    "canonical, rocksdb, Profile2",
    "canonical, hashmap, Profile3",
    "native, stateward, Profile3",
    "heap, hashmap, Profile2",
    "heap, hashmap, Profile3"
  })
  void rejectsKryoClassThatGainsOrLosesAField(String format, String backend, String className)
      throws Exception {
    Map<String, String> errors = indexErrors(checkProfileClass(format, backend, className));

    assertThat(errors).containsOnlyKeys(KRYO_OPERATORS);
    assertThat(errors.values()).allMatch(error -> error.startsWith("unreadable-value"));
    assertThat(errors.get("value")).contains("state 'profile'");
  }

  @ParameterizedTest
  @CsvSource({
    "rocksdb, visits orders region, field region is added",
    "stateward, visits orders region, field region is added",
    "hashmap, visits orders region, field region is added",
    "rocksdb, orders visits, field orders would get the value of visits"
  })
  void rejectsGenericRecordThatFlinkCannotMigrate(String backend, String fields, String expected)
      throws Exception {
    var job = new TrialJob(TrialJob.Profile1.class, TrialJob.Key1.class, fields);

    Map<String, String> errors = indexErrors(check(SNAPSHOTS.get("canonical"), job, backend));

    assertThat(errors).containsOnlyKeys("avro");
    assertThat(errors.get("avro")).startsWith("unreadable-value").contains(expected);
  }

  @Test
  void acceptsGenericRecordThatLosesItsLastField() throws Exception {
    var job = new TrialJob(TrialJob.Profile1.class, TrialJob.Key1.class, "visits");

    RestoreReport report = check(SNAPSHOTS.get("native"), job, "rocksdb");

    assertThat(indexErrors(report)).isEmpty();
    assertThat(report.findings())
        .anyMatch(it -> it.code() == Code.MIGRATION && it.message().contains("orders is removed"));
  }

  @Test
  void rejectsKeyWhoseHashCodeChanged() throws Exception {
    var job = new TrialJob(TrialJob.Profile1.class, TrialJob.Key2.class, "visits orders");

    Map<String, String> errors =
        indexErrors(check(copyWithRenamedClass("canonical", "Key1", "Key2"), job, "rocksdb"));

    assertThat(errors).containsOnlyKeys("timers");
    assertThat(errors.get("timers")).startsWith("key-type").contains("hashCode changed");
  }

  /// The serializer snapshots are the job's own, so these rows are verified without RocksDB.
  @Test
  void rejectsRowsOfAResultThatTheJobCannotRead() throws Exception {
    var job = new TrialJob(TrialJob.Profile1.class, TrialJob.Key2.class, "visits orders");
    Map<String, String> errors =
        indexErrors(
            check(
                copyWithRenamedClass("canonical", "Key1", "Key2"),
                job,
                "rocksdb",
                RestoreCheck::ofResult));

    assertThat(errors).containsOnlyKeys("timers");
    assertThat(errors.get("timers")).startsWith("key-type").contains("hashCode changed");

    errors =
        indexErrors(
            check(
                copyWithRenamedClass("canonical", "Profile1", "Profile2"),
                TrialJob.ORIGINAL.withProfileClass(TrialJob.Profile2.class),
                "rocksdb",
                RestoreCheck::ofResult));

    assertThat(errors).containsOnlyKeys(KRYO_OPERATORS);
    assertThat(errors.values()).allMatch(error -> error.startsWith("unreadable-value"));
  }

  @ParameterizedTest
  @CsvSource({
    "Profile4, took more than 5 s",
    "Profile5, exited with code 7",
    "Profile6, ran out of memory"
  })
  void reportsSerializerThatDoesNotReturn(String className, String expected) throws Exception {
    Map<String, String> errors = indexErrors(checkProfileClass("canonical", "hashmap", className));

    assertThat(errors.get("value")).startsWith("unreadable-value").contains(expected);
  }

  @Test
  void doesNotDeserializeUnexpectedJavaClass() throws Exception {
    RestoreReport report =
        check(SNAPSHOTS.get("java"), TrialRestoreTest::storeThrowable, "hashmap");

    assertThat(indexErrors(report).get("reduce"))
        .startsWith("unreadable-value")
        .contains("may not be deserialized");
  }

  @Test
  void samplesEachStateInSeveralKeyGroupsOfEachSubtask() {
    for (String format : List.of("canonical", "native")) {
      try (Snapshot snapshot = Snapshot.open(SNAPSHOTS.get(format).toString())) {
        OperatorSampler.Result result = OperatorSampler.sampleOperator(snapshot.operator("value"));

        assertThat(result.failures()).isEmpty();
        assertThat(result.sample().states())
            .filteredOn(state -> state.schema().kind().equals("VALUE"))
            .hasSize(2)
            .allSatisfy(state ->
                assertThat(state.rows())
                    .hasSize(40)
                    .anyMatch(row -> row.keyGroup() < 64)
                    .anyMatch(row -> row.keyGroup() >= 64));
      }
    }
  }

  /// Kryo stores a `Throwable` with Java serialization.
  private static void storeThrowable(DataStream<Long> numbers) {
    numbers
        .map(
            _ -> (Throwable) new BadAttributeValueExpException("value"),
            Types.GENERIC(Throwable.class))
        .uid("failures")
        .keyBy(_ -> 1L, Types.LONG)
        .reduce((first, _) -> first)
        .uid("reduce");
  }

  private RestoreReport checkProfileClass(String format, String backend, String className)
      throws Exception {
    return check(
        copyWithRenamedClass(format, "Profile1", className),
        TrialJob.ORIGINAL.withProfileClass(
            Class.forName(TrialJob.class.getName() + "$" + className)),
        backend);
  }

  /// Only headers name the classes: they are neither compressed nor checksummed.
  private Path copyWithRenamedClass(String format, String oldName, String newName)
      throws IOException {
    try (Stream<Path> files = Files.list(SNAPSHOTS.get(format))) {
      for (Path file : files.toList()) {
        Files.writeString(
            copy.resolve(file.getFileName()),
            Files.readString(file, ISO_8859_1).replace("$" + oldName, "$" + newName),
            ISO_8859_1);
      }
    }
    return copy;
  }

  private static RestoreReport check(Path path, Consumer<DataStream<Long>> job, String backend)
      throws Exception {
    return check(
        path,
        job,
        backend,
        (snapshot, description) -> new RestoreCheck(snapshot, description, RestoreRules.NONE));
  }

  private static RestoreReport check(
      Path path,
      Consumer<DataStream<Long>> job,
      String backend,
      BiFunction<Snapshot, JobDescription, RestoreCheck> checkFactory)
      throws Exception {
    var configuration =
        Configuration.fromMap(
            Map.of(
                "parallelism.default",
                "2",
                "state.backend.type",
                backend.equals("stateward") ? StatewardBackendFactory.class.getName() : backend));
    Program.Body body =
        environment -> {
          job.accept(
              environment
                  .fromSource(
                      new CountingSource(0), WatermarkStrategy.noWatermarks(), "Orders", Types.LONG)
                  .uid("source")
                  .setParallelism(1));
          environment.execute();
        };
    var target =
        DeploymentTarget.of(
            null,
            new Configuration(),
            Map.of("STATEWARD_RUN_DIR", directory.resolve("run").toString()));
    // The timeout also applies to opening an operator, which is slow on a busy machine.
    boolean blocks =
        job instanceof TrialJob trial && trial.profileClass() == TrialJob.Profile4.class;
    try (Program program = Program.of("trial", body, List.of(), configuration);
        Snapshot snapshot = Snapshot.open(path.toString())) {
      return checkFactory
          .apply(snapshot, program.planFirstJob().describeJob())
          .checkDeep(target, Duration.ofSeconds(blocks ? 5 : 60));
    }
  }

  /// Returns the code and the message of each error, by the operator's uid.
  private static Map<String, String> indexErrors(RestoreReport report) {
    var errors = new TreeMap<String, String>();
    report.findings().stream()
        .filter(RestoreFinding::isError)
        .forEach(error ->
            errors.merge(
                error.subject() == null ? "" : String.valueOf(error.subject().uid()),
                error.code().label() + " " + error.message(),
                String::concat));
    return errors;
  }
}
