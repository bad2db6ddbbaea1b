package io.stateward.cli.changes;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/// A job defined by its arguments: the report directory, then one argument for each setting
/// (`-Dkey=value`) or operator ([OperatorSpec]), starting with the source.
///
/// Each stateful operator stores its label in state, and reports the restored value when it
/// processes its first record.
public final class ConfigurableJob {
  private ConfigurableJob() {}

  public static void main(String[] args) throws Exception {
    var settings = new Configuration();
    var specs = new ArrayList<OperatorSpec>();
    for (String argument : List.of(args).subList(1, args.length)) {
      if (argument.startsWith("-D")) {
        String[] setting = argument.substring(2).split("=", 2);
        settings.setString(setting[0], setting[1]);
      } else {
        specs.add(OperatorSpec.parse(argument, args[0]));
      }
    }
    var environment = StreamExecutionEnvironment.getExecutionEnvironment(settings);
    DataStream<Long> stream = createSource(environment, specs.getFirst());
    for (OperatorSpec spec : specs.subList(1, specs.size())) {
      stream = applyOptions(addOperator(stream, spec), spec);
    }
    stream.sinkTo(new DiscardingSink<>());
    environment.execute("Configurable");
  }

  private static DataStream<Long> createSource(
      StreamExecutionEnvironment environment, OperatorSpec spec) {
    var source =
        new DataGeneratorSource<Long>(
            number -> {
              spec.writeReport(number == 0 ? "" : spec.label());
              return number;
            },
            Long.MAX_VALUE,
            RateLimiterStrategy.perSecond(20),
            Types.LONG);
    return applyOptions(
        environment
            .fromSource(source, WatermarkStrategy.noWatermarks(), "Numbers")
            .setParallelism(1),
        spec);
  }

  private static SingleOutputStreamOperator<Long> addOperator(
      DataStream<Long> input, OperatorSpec spec) {
    return switch (spec.kind()) {
      case "keyed" ->
          spec.hasOption("longkey")
              ? input.keyBy(_ -> 1L, Types.LONG).process(new KeyedStateFunction<>(spec))
              : input.keyBy(_ -> "key", Types.STRING).process(new KeyedStateFunction<>(spec));
      case "list" -> input.map(new OperatorStateFunction(spec));
      case "plain" -> input.map(number -> number, Types.LONG);
      default -> throw new IllegalArgumentException(spec.kind());
    };
  }

  private static DataStream<Long> applyOptions(
      SingleOutputStreamOperator<Long> operator, OperatorSpec spec) {
    spec.getOption("uid").ifPresent(operator::uid);
    spec.getOption("hash").ifPresent(operator::setUidHash);
    spec.getOption("name").ifPresent(operator::name);
    spec.getOption("p").map(Integer::valueOf).ifPresent(operator::setParallelism);
    spec.getOption("max").map(Integer::valueOf).ifPresent(operator::setMaxParallelism);
    return spec.hasOption("unchained") ? operator.disableChaining() : operator;
  }
}
