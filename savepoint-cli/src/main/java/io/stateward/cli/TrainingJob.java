package io.stateward.cli;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/// A job with POJO state, which [JobTrainingRun] plans and opens but never runs.
public final class TrainingJob {
  static final String STATE = "customer";
  static final String WIDENED = "widened";

  /// The state of the job without arguments.
  public static final class Customer {
    public String name = "";
    public int orderCount;
  }

  /// The state of the job with the argument [#WIDENED].
  public static final class WidenedCustomer {
    public String name = "";
    public long orderCount;
  }

  private TrainingJob() {}

  /// Builds the job.
  public static void main(String[] args) throws Exception {
    var environment = StreamExecutionEnvironment.getExecutionEnvironment();
    environment
        .fromSequence(0, 1)
        .keyBy(String::valueOf, Types.STRING)
        .map(new RegisteringFunction(args.length == 0 ? Customer.class : WidenedCustomer.class))
        .uid("customers")
        .sinkTo(new DiscardingSink<>());
    environment.execute();
  }

  private static final class RegisteringFunction extends RichMapFunction<Long, Long> {
    private static final long serialVersionUID = 1L;

    private final Class<?> stateClass;

    RegisteringFunction(Class<?> stateClass) {
      this.stateClass = stateClass;
    }

    @Override
    public void open(OpenContext context) {
      getRuntimeContext().getState(new ValueStateDescriptor<>(STATE, Types.POJO(stateClass)));
    }

    @Override
    public Long map(Long number) {
      return number;
    }
  }
}
