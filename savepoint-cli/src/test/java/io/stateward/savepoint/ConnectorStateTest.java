package io.stateward.savepoint;

import static io.stateward.savepoint.ConnectorStateSamples.ELEMENTS;
import static io.stateward.savepoint.ConnectorStateSamples.FILE_SPLIT;
import static io.stateward.savepoint.ConnectorStateSamples.KAFKA_SPLIT;
import static io.stateward.savepoint.ConnectorStateSamples.addPrefix;
import static io.stateward.savepoint.ConnectorStateSamples.serialize;
import static io.stateward.savepoint.ConnectorStateSamples.setInt;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.CliResult;
import io.stateward.savepoint.connector.ConnectorRole;
import io.stateward.savepoint.connector.ConnectorStateDecoder;
import io.stateward.savepoint.value.Json;
import io.stateward.savepoint.value.UserClasses;
import io.stateward.testdata.types.IdleJobSnapshotter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.flink.api.common.serialization.SimpleStringEncoder;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.connector.file.src.FileSourceSplitSerializer;
import org.apache.flink.connector.file.src.PendingSplitsCheckpoint;
import org.apache.flink.connector.file.src.PendingSplitsCheckpointSerializer;
import org.apache.flink.connector.kafka.source.enumerator.KafkaSourceEnumState;
import org.apache.flink.connector.kafka.source.enumerator.KafkaSourceEnumStateSerializer;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.BasePathBucketAssigner;
import org.apache.flink.streaming.api.functions.sink.filesystem.rollingpolicies.OnCheckpointRollingPolicy;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/// The [ConnectorStateSamples] and file sinks, in a savepoint of stock Flink.
class ConnectorStateTest {
  @TempDir static Path directory;
  private static Path savepoint;

  @BeforeAll
  static void takeSavepoint() throws Exception {
    // The pause prevents a checkpoint at the start, which would commit some records.
    var settings = Map.of("execution.checkpointing.min-pause", "1 d");
    try (MiniCluster cluster = IdleJobSnapshotter.startCluster();
        var job =
            new IdleJobSnapshotter(
                cluster, directory, settings, 10, ConnectorStateTest::buildJob)) {
      savepoint = job.getCanonicalSavepoint();
    }
  }

  private static void buildJob(DataStream<Long> numbers) {
    ELEMENTS.forEach((uid, function) -> numbers.map(function).uid(uid).setParallelism(1));
    numbers
        .sinkTo(
            createFileSink("pending").withRollingPolicy(OnCheckpointRollingPolicy.build()).build())
        .uid("pending")
        .setParallelism(1);
    numbers.sinkTo(createFileSink("open").build()).uid("open").setParallelism(1);
  }

  private static FileSink.DefaultRowFormatBuilder<Long> createFileSink(String name) {
    return FileSink.forRowFormat(
            new org.apache.flink.core.fs.Path(directory.resolve(name).toUri()),
            new SimpleStringEncoder<Long>())
        .withBucketAssigner(new BasePathBucketAssigner<>());
  }

  @Test
  void listsTheFilesOfFileSinks() throws IOException {
    List<JsonNode> pending = new ArrayList<>();
    inspect().get("sinks").forEach(sink -> sink.get("pending").forEach(pending::add));
    for (var sink : Map.of("pending", "pending-file", "open", "in-progress-file").entrySet()) {
      Path file;
      try (Stream<Path> files = Files.list(directory.resolve(sink.getKey()))) {
        file = files.findFirst().orElseThrow();
      }
      // The sink may have committed the file since the savepoint, which renames it.
      String fileName = file.getFileName().toString();
      String name = fileName.replaceAll("^\\.|\\.inprogress.*", "");
      assertThat(pending)
          .filteredOn(commit -> commit.get("kind").asString().equals(sink.getValue()))
          .singleElement()
          .satisfies(commit -> {
            assertThat(commit.get("bytes").asLong()).isEqualTo(20);
            assertThat(commit.get("description").asString())
                .startsWith("in ." + name + ".inprogress.");
            assertThat(commit.get("name").asString()).endsWith(sink.getKey() + "/" + name);
          });
    }
  }

  @Test
  void decodesKafkaSinkState() {
    assertJson(
        dumpValue("kafka-committer"),
        """
        [{'checkpointId':9,'subtask':0,'status':'RECEIVED','retries':0,'serializerVersion':1,
          'committable':{'transactionalId':'totals-0-9','producerId':4001,'epoch':2}}]\
        """);
    assertJson(
        dumpValue("kafka-writer"),
        """
        {'transactionalIdPrefix':'totals','ownedSubtaskId':1,'totalNumberOfOwnedSubtasks':2,
         'transactionOwnership':'EXPLICIT_BY_WRITER_STATE',
         'precommittedTransactions':[{'transactionalId':'totals-1-9','checkpointId':9}]}\
        """);
  }

  @Test
  void decodesFileSourceState() throws IOException {
    String split =
        """
        {'id':'0000000007','path':'hdfs://namenode:8020/in/größe.csv','offset':100,'length':900,
         'modificationTime':'1970-01-01T00:00:01Z','fileSize':5000,'hosts':['worker-1'],
         'position':{'offset':256,'recordsAfterOffset':12}}\
        """;
    assertJson(dumpValue("file-split"), split);
    byte[] enumerator =
        serialize(
            new PendingSplitsCheckpointSerializer<>(FileSourceSplitSerializer.INSTANCE),
            PendingSplitsCheckpoint.fromCollectionSnapshot(
                List.of(FILE_SPLIT), List.of(new org.apache.flink.core.fs.Path("/in/old.csv"))));
    assertJson(
        decodeRow(ConnectorRole.ENUMERATOR, addPrefix(1, enumerator)),
        "{'unassignedSplits':[" + split + "],'processedPaths':['/in/old.csv']}");
  }

  @Test
  void printsPositionsAndPendingCommits() {
    assertThat(CliResult.run("inspect", savepoint).assertSuccess().out())
        .containsPattern("Position of source.*\n.*\n +orders:3 +next offset 10\n")
        .containsPattern("größe.csv +12 records read after byte 256; the split ends at byte 1000")
        .containsPattern("transaction +9 +- +totals-0-9 +producer id 4001, epoch 2")
        .contains(
            "Not decoded: 1 value of SourceReaderState (KafkaSource split, unknown version 7",
            "(unidentified connector, serializer version 3)");
  }

  @Test
  void exposesTypedColumnsToQueries() {
    String query = "SELECT value.position.offset + 1 AS n FROM \"file-split/SourceReaderState\"";
    assertThat(CliResult.run("query", savepoint, query).assertSuccess().out()).contains("257");
  }

  @Test
  void showsUnknownVersions() throws IOException {
    CliResult dump = CliResult.run("dump", savepoint, "--operator", "future-split");
    assertThat(dump.err()).contains("unknown version 7", "the supported version is 0");
    JsonNode value = dump.parseJson().get("value");
    assertThat(value.get("undecoded").asString()).isEqualTo("KafkaSource split, unknown version 7");
    assertThat(Base64.getDecoder().decode(value.get("base64").asString()))
        .isEqualTo(ELEMENTS.get("future-split").element);

    byte[] enumerator =
        addPrefix(
            1,
            serialize(
                new KafkaSourceEnumStateSerializer(),
                new KafkaSourceEnumState(List.of(KAFKA_SPLIT), List.of(), true)));
    assertThat(decodeRow(ConnectorRole.ENUMERATOR, setInt(enumerator, 4, 5)).toString())
        .contains("KafkaSource enumerator state, unknown version 5");
    assertThat(decodeRow(ConnectorRole.ENUMERATOR, setInt(enumerator, 0, 2)).toString())
        .contains("source coordinator state, unknown version 2");
    byte[] committer = setInt(ELEMENTS.get("kafka-committer").element, 0, 3);
    assertThat(
            decodeRow(ConnectorRole.COMMITTER_STATE, addPrefix(committer.length, committer))
                .toString())
        .contains("committer state, unknown version 3");
  }

  @Test
  void usesSerializersOfTheClassPath() throws Exception {
    assertThat(dumpValue("sequence-split").propertyNames()).containsExactly("base64");
    assertThat(dumpValue("custom-committer").at("/0/committable").has("base64")).isTrue();

    assertJson(
        dumpValue("sequence-split", "-C", getLocation(NumberSequenceSource.class)),
        "{'splitId':'1','from':17,'to':99}");
    assertThat(
            CliResult.run(
                    "inspect", savepoint, "-C", getLocation(ConnectorStateSamples.UploadSink.class))
                .assertSuccess()
                .out())
        .containsPattern("committable +9 +- +Upload +\\{\"batch\":\"batch-5\"}");
  }

  @Test
  void throwsNothingForCorruptBytes() {
    var random = new Random(1);
    var decoder = new ConnectorStateDecoder(UserClasses.NONE);
    int undecodedCount = 0;
    for (var stored : ELEMENTS.values()) {
      for (int i = 0; i < 500; i++) {
        byte[] bytes = addPrefix(stored.element.length, stored.element);
        bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
        for (ConnectorRole role : ConnectorRole.values()) {
          undecodedCount +=
              decoder.decodeRow(role, bytes).filter(it -> it.error() != null).isPresent() ? 1 : 0;
        }
      }
    }
    assertThat(undecodedCount).isPositive();
  }

  private static JsonNode inspect() {
    return CliResult.run("inspect", "--json", savepoint).assertSuccess().parseJson();
  }

  private static JsonNode dumpValue(String uid, Object... options) {
    Object[] arguments =
        Stream.concat(Stream.of("dump", savepoint, "--operator", uid), Stream.of(options))
            .toArray();
    return CliResult.run(arguments).assertSuccess().parseJson().get("value");
  }

  private static JsonNode decodeRow(ConnectorRole role, byte[] element) {
    var row = new ConnectorStateDecoder(UserClasses.NONE).decodeRow(role, element).orElseThrow();
    return JsonMapper.shared().readTree(Json.text(row.value()));
  }

  private static void assertJson(JsonNode actual, String expected) {
    assertThat(actual).isEqualTo(JsonMapper.shared().readTree(expected.replace('\'', '"')));
  }

  private static Path getLocation(Class<?> type) throws Exception {
    return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
  }
}
