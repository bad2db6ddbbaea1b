package io.stateward.benchmarks.read;

import java.time.Duration;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;

/// The state in every savepoint of this benchmark: one `long` value with a TTL per user.
final class Users {
  static final String UID = "users";
  static final String STATE = "visits";
  static final int PARALLELISM = 2;
  static final int MAX_PARALLELISM = 128;

  private Users() {}

  /// Returns a fixed-length key, so that keys sort in index order.
  static String formatKey(long index) {
    return "user-" + Long.toString(1_000_000_000 + index).substring(1);
  }

  static long computeValue(long index) {
    return index * 7;
  }

  static ValueStateDescriptor<Long> createDescriptor() {
    var descriptor = new ValueStateDescriptor<>(STATE, Types.LONG);
    descriptor.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(3650)).build());
    return descriptor;
  }
}
