package io.stateward.testdata.types;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/// A job that writes many simple rows, in two versions with known differences. Its uid is `cart`.
///
/// | State | First version | Second version |
/// | --- | --- | --- |
/// | `total` | `n`, for each key `user-n` | `-n` where `n % 100 == 1`; none for `user-2` |
/// | `history` | the numbers below `historyLength`, for `user-0` | the same |
/// | `prices` | a `HashMap` of 20 entries, for `user-0` | the same, in another order |
/// | `status` | `"open"`, for `user-0` | the number 1 |
/// | `coupon` | absent | a value with a TTL, for `user-0` |
public final class CartJob extends KeyedProcessFunction<String, Long, Long> {
  private static final long serialVersionUID = 1L;

  private final boolean secondVersion;
  private final int historyLength;

  private CartJob(boolean secondVersion, int historyLength) {
    this.secondVersion = secondVersion;
    this.historyLength = historyLength;
  }

  /// Adds the operator to `numbers`.
  public static void build(DataStream<Long> numbers, boolean secondVersion, int historyLength) {
    numbers
        .keyBy(n -> "user-" + n, Types.STRING)
        .process(new CartJob(secondVersion, historyLength))
        .uid("cart");
  }

  @Override
  public void processElement(Long n, Context context, Collector<Long> out) throws Exception {
    if (!secondVersion || n != 2) {
      getValueState(new ValueStateDescriptor<>("total", Types.LONG))
          .update(secondVersion && n % 100 == 1 ? -n : n);
    }
    if (n != 0) {
      return;
    }
    ListState<Long> history =
        getRuntimeContext().getListState(new ListStateDescriptor<>("history", Types.LONG));
    history.update(LongStream.range(0, historyLength).boxed().toList());
    Map<Integer, Integer> prices = HashMap.newHashMap(secondVersion ? 4096 : 0);
    for (int i = 0; i < 20; i++) {
      prices.put(i * 37, i);
    }
    getValueState(new ValueStateDescriptor<>("prices", Types.MAP(Types.INT, Types.INT)))
        .update(prices);
    if (secondVersion) {
      getValueState(new ValueStateDescriptor<>("status", Types.INT)).update(1);
      var coupon = new ValueStateDescriptor<>("coupon", Types.STRING);
      coupon.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(1)).build());
      getValueState(coupon).update("SAVE10");
    } else {
      getValueState(new ValueStateDescriptor<>("status", Types.STRING)).update("open");
    }
  }

  private <T> ValueState<T> getValueState(ValueStateDescriptor<T> descriptor) {
    return getRuntimeContext().getState(descriptor);
  }
}
