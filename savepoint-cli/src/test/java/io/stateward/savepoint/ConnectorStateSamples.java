package io.stateward.savepoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.connector.file.src.FileSourceSplit;
import org.apache.flink.connector.file.src.FileSourceSplitSerializer;
import org.apache.flink.connector.file.src.util.CheckpointedPosition;
import org.apache.flink.connector.kafka.sink.KafkaCommittable;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.sink.KafkaWriterState;
import org.apache.flink.connector.kafka.sink.internal.CheckpointTransaction;
import org.apache.flink.connector.kafka.sink.internal.TransactionOwnership;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplit;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplitSerializer;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.runtime.metrics.groups.InternalSinkCommitterMetricGroup;
import org.apache.flink.runtime.metrics.groups.UnregisteredMetricGroups;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.connector.sink2.CommittableSummary;
import org.apache.flink.streaming.api.connector.sink2.CommittableWithLineage;
import org.apache.flink.streaming.runtime.operators.sink.committables.CommittableCollector;
import org.apache.flink.streaming.runtime.operators.sink.committables.CommittableCollectorSerializer;
import org.apache.kafka.common.TopicPartition;

/// Connector state that the connectors' own serializers wrote, and functions that store it.
final class ConnectorStateSamples {
  private static final String SPLITS = "SourceReaderState";
  private static final String COMMITTABLES = "streaming_committer_raw_states";
  static final KafkaPartitionSplit KAFKA_SPLIT =
      new KafkaPartitionSplit(new TopicPartition("orders", 3), 42);
  static final FileSourceSplit FILE_SPLIT =
      new FileSourceSplit(
          "0000000007",
          new org.apache.flink.core.fs.Path("hdfs://namenode:8020/in/größe.csv"),
          100,
          900,
          1000,
          5000,
          new String[] {"worker-1"},
          new CheckpointedPosition(256, 12));

  /// The list element of each operator, by uid.
  static final Map<String, StoreElement> ELEMENTS = new LinkedHashMap<>();

  static {
    try {
      addElements();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private ConnectorStateSamples() {}

  private static void addElements() throws IOException {
    KafkaSink<String> kafka =
        KafkaSink.<String>builder()
            .setBootstrapServers("127.0.0.1:1")
            .setRecordSerializer(
                KafkaRecordSerializationSchema.builder()
                    .setTopic("totals")
                    .setValueSerializationSchema(new SimpleStringSchema())
                    .build())
            .build();
    addElement("file-split", SPLITS, serialize(FileSourceSplitSerializer.INSTANCE, FILE_SPLIT));
    addElement(
        "future-split",
        SPLITS,
        setInt(serialize(new KafkaPartitionSplitSerializer(), KAFKA_SPLIT), 0, 7));
    addElement(
        "sequence-split",
        SPLITS,
        serialize(
            new NumberSequenceSource(0, 1).getSplitSerializer(),
            new NumberSequenceSource.NumberSequenceSplit("1", 17, 99)));
    addElement(
        "kafka-committer",
        COMMITTABLES,
        serializeCollector(
            kafka.getCommittableSerializer(),
            new KafkaCommittable(4001, (short) 2, "totals-0-9", null)));
    addElement(
        "custom-committer",
        COMMITTABLES,
        serializeCollector(new UploadSerializer(), new Upload("batch-5")));
    addElement(
        "kafka-writer",
        "writer_raw_states",
        serialize(
            kafka.getWriterStateSerializer(),
            new KafkaWriterState(
                "totals",
                1,
                2,
                TransactionOwnership.EXPLICIT_BY_WRITER_STATE,
                List.of(new CheckpointTransaction("totals-1-9", 9)))));
  }

  private static void addElement(String uid, String stateName, byte[] element) {
    ELEMENTS.put(uid, new StoreElement(stateName, element));
  }

  static <T> byte[] serialize(SimpleVersionedSerializer<T> serializer, T value) throws IOException {
    return SimpleVersionedSerialization.writeVersionAndSerialize(serializer, value);
  }

  private static <T> byte[] serializeCollector(SimpleVersionedSerializer<T> serializer, T value)
      throws IOException {
    var metrics =
        InternalSinkCommitterMetricGroup.wrap(
            UnregisteredMetricGroups.createUnregisteredOperatorMetricGroup());
    var collector = new CommittableCollector<T>(metrics);
    collector.addMessage(new CommittableSummary<>(0, 1, 9, 1, 0));
    collector.addMessage(new CommittableWithLineage<>(value, 9, 0));
    return serialize(new CommittableCollectorSerializer<>(serializer, 0, 1, metrics), collector);
  }

  static byte[] addPrefix(int prefix, byte[] bytes) {
    return ByteBuffer.allocate(Integer.BYTES + bytes.length).putInt(prefix).put(bytes).array();
  }

  static byte[] setInt(byte[] bytes, int index, int value) {
    return ByteBuffer.wrap(bytes.clone()).putInt(index, value).array();
  }

  record Upload(String batch) {}

  /// The part of a custom sink through which its serializer is found.
  static final class UploadSink {
    SimpleVersionedSerializer<Upload> getCommittableSerializer() {
      return new UploadSerializer();
    }
  }

  static final class UploadSerializer implements SimpleVersionedSerializer<Upload> {
    @Override
    public int getVersion() {
      return 3;
    }

    @Override
    public byte[] serialize(Upload upload) {
      return upload.batch().getBytes(UTF_8);
    }

    @Override
    public Upload deserialize(int version, byte[] bytes) {
      return new Upload(new String(bytes, UTF_8));
    }
  }

  /// Stores one element in a list state, as Flink's connector operators do.
  static final class StoreElement implements MapFunction<Long, Long>, CheckpointedFunction {
    private static final long serialVersionUID = 1L;

    private final String stateName;
    final byte[] element;

    StoreElement(String stateName, byte[] element) {
      this.stateName = stateName;
      this.element = element;
    }

    @Override
    public Long map(Long value) {
      return value;
    }

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
      context
          .getOperatorStateStore()
          .getListState(new ListStateDescriptor<>(stateName, BytePrimitiveArraySerializer.INSTANCE))
          .add(element);
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) {}
  }
}
