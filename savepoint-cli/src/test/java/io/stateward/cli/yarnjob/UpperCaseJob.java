package io.stateward.cli.yarnjob;

import java.util.Locale;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringEncoder;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.reader.TextLineInputFormat;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.BasePathBucketAssigner;

/// Copies the lines of `--input DIR` to `--output DIR` in upper case, and fails on an empty one.
public final class UpperCaseJob {
  private UpperCaseJob() {}

  public static void main(String[] args) throws Exception {
    var environment = StreamExecutionEnvironment.getExecutionEnvironment();
    environment
        .fromSource(
            FileSource.forRecordStreamFormat(new TextLineInputFormat(), new Path(args[1])).build(),
            WatermarkStrategy.noWatermarks(),
            "Lines")
        .map(UpperCaseJob::toUpperCase)
        .sinkTo(
            FileSink.forRowFormat(new Path(args[3]), new SimpleStringEncoder<String>())
                .withBucketAssigner(new BasePathBucketAssigner<>())
                .build());
    environment.execute("Upper case");
  }

  private static String toUpperCase(String line) {
    if (line.isEmpty()) {
      throw new IllegalArgumentException("empty input line");
    }
    return line.toUpperCase(Locale.ROOT);
  }
}
