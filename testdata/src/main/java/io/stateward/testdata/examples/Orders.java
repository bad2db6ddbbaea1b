package io.stateward.testdata.examples;

import java.time.Duration;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringEncoder;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.reader.TextLineInputFormat;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.BasePathBucketAssigner;
import org.apache.flink.streaming.api.functions.sink.filesystem.rollingpolicies.OnCheckpointRollingPolicy;
import org.apache.flink.util.ParameterTool;
import org.apache.flink.util.TimeUtils;

/// The source, deduplication operator and sink that both versions of the job share.
///
/// - `--input DIR`: monitor `DIR` for files with one order id per line. Default: generated ids.
/// - `--output DIR`: write files, which are committed at each checkpoint. Default: print.
/// - `--ttl DURATION`: the TTL of the deduplication state. Default: 1 h.
final class Orders {
  private final StreamExecutionEnvironment environment =
      StreamExecutionEnvironment.getExecutionEnvironment();
  private final ParameterTool arguments;

  Orders(String[] args) {
    arguments = ParameterTool.fromArgs(args);
  }

  DataStream<String> createDeduplicatedStream() {
    Duration ttl = TimeUtils.parseDuration(arguments.get("ttl", "1 h"));
    return environment
        .fromSource(createSource(), WatermarkStrategy.noWatermarks(), "Orders")
        .uid("orders")
        .keyBy(order -> order, Types.STRING)
        .filter(new FirstOccurrence(ttl))
        .uid("dedup")
        .name("Deduplicate");
  }

  void addSinkAndExecute(DataStream<String> orders) throws Exception {
    DataStreamSink<String> sink =
        arguments.has("output") ? orders.sinkTo(createFileSink()) : orders.print();
    sink.uid("output").name("Output");
    if (arguments.has("output") && !environment.getCheckpointConfig().isCheckpointingEnabled()) {
      environment.enableCheckpointing(1000);
    }
    environment.execute("Deduplicate orders");
  }

  private Source<String, ?, ?> createSource() {
    if (arguments.has("input")) {
      return FileSource.forRecordStreamFormat(
              new TextLineInputFormat(), new Path(arguments.get("input")))
          .monitorContinuously(Duration.ofMillis(250))
          .build();
    }
    return new DataGeneratorSource<>(
        index -> "order-" + index / 3,
        Long.MAX_VALUE,
        RateLimiterStrategy.perSecond(30),
        Types.STRING);
  }

  private FileSink<String> createFileSink() {
    return FileSink.forRowFormat(
            new Path(arguments.get("output")), new SimpleStringEncoder<String>())
        .withBucketAssigner(new BasePathBucketAssigner<>())
        .withRollingPolicy(OnCheckpointRollingPolicy.build())
        .build();
  }
}
