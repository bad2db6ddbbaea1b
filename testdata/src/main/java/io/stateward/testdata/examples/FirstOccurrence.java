package io.stateward.testdata.examples;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Duration;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFilterFunction;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.jspecify.annotations.Nullable;

/// Emits the first record of each key. The key's state expires after `ttl`.
final class FirstOccurrence extends RichFilterFunction<String> {
  private static final long serialVersionUID = 1L;

  private final Duration ttl;
  private transient @Nullable ValueState<Boolean> seen;

  FirstOccurrence(Duration ttl) {
    this.ttl = ttl;
  }

  @Override
  public void open(OpenContext context) {
    var descriptor = new ValueStateDescriptor<>("seen", Types.BOOLEAN);
    descriptor.enableTimeToLive(StateTtlConfig.newBuilder(ttl).build());
    seen = getRuntimeContext().getState(descriptor);
  }

  @Override
  public boolean filter(String order) throws IOException {
    boolean first = requireNonNull(seen).value() == null;
    if (first) {
      seen.update(true);
    }
    return first;
  }
}
