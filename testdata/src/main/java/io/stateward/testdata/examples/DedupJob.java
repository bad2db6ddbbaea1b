package io.stateward.testdata.examples;

import org.apache.flink.streaming.api.datastream.DataStream;

/// Emits the first occurrence of each order, and counts the emitted orders. [Orders] documents the
/// arguments.
public final class DedupJob {
  private DedupJob() {}

  /// Builds and runs the job.
  public static void main(String[] args) throws Exception {
    var orders = new Orders(args);
    DataStream<String> counted =
        orders.createDeduplicatedStream().map(new CountOrders()).uid("count").name("Count orders");
    orders.addSinkAndExecute(counted);
  }
}
