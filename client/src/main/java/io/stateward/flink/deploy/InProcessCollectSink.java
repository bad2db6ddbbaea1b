package io.stateward.flink.deploy;

import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.operators.coordination.CoordinationRequest;
import org.apache.flink.runtime.operators.coordination.CoordinationResponse;
import org.apache.flink.runtime.operators.coordination.OperatorCoordinator;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.streaming.api.operators.CoordinatedOperatorFactory;
import org.apache.flink.streaming.api.operators.SimpleUdfStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.api.operators.StreamSink;
import org.apache.flink.streaming.api.operators.collect.CollectCoordinationRequest;
import org.apache.flink.streaming.api.operators.collect.CollectSinkFunction;
import org.apache.flink.streaming.api.operators.collect.CollectSinkOperatorCoordinator;
import org.apache.flink.streaming.api.operators.collect.CollectSinkOperatorFactory;

/// Replaces Flink's collect sink, through which `SELECT` and `executeAndCollect` return rows.
///
/// Flink's sink serves its rows on a TCP port that has neither TLS nor authentication. In an
/// embedded Flink the sink and its coordinator share a JVM, so this coordinator calls the
/// [InProcessCollectFunction] directly. The client's protocol and the state remain Flink's.
final class InProcessCollectSink extends SimpleUdfStreamOperatorFactory<Object>
    implements CoordinatedOperatorFactory<Object> {
  private static final long serialVersionUID = 1L;

  private final String accumulatorName;

  private InProcessCollectSink(CollectSinkFunction<?> original, String accumulatorName) {
    super(
        new StreamSink<>(
            new InProcessCollectFunction<>(
                (TypeSerializer<?>) readField(original, "serializer"),
                original.getMaxBytesPerBatch(),
                accumulatorName)));
    this.accumulatorName = accumulatorName;
  }

  /// Replaces every collect sink of `graph`. Operator ids do not change.
  static void replaceSinksIn(StreamGraph graph) {
    for (StreamNode node : graph.getStreamNodes()) {
      if (node.getOperatorFactory() instanceof CollectSinkOperatorFactory<?> factory
          && factory.getUserFunction() instanceof CollectSinkFunction<?> original) {
        var sink =
            new InProcessCollectSink(original, (String) readField(original, "accumulatorName"));
        sink.setChainingStrategy(factory.getChainingStrategy());
        node.setOperatorFactory(sink);
      }
    }
  }

  /// Flink has no getters for these fields.
  private static Object readField(CollectSinkFunction<?> function, String name) {
    try {
      var field = CollectSinkFunction.class.getDeclaredField(name);
      field.setAccessible(true);
      return field.get(function);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("cannot read the field " + name + " of CollectSinkFunction", e);
    }
  }

  @Override
  @SuppressWarnings("TypeParameterUnusedInFormals") // The signature is Flink's.
  public <T extends StreamOperator<Object>> T createStreamOperator(
      StreamOperatorParameters<Object> parameters) {
    // A task acknowledges checkpoints only to the coordinators of registered operators.
    parameters
        .getOperatorEventDispatcher()
        .registerEventHandler(parameters.getStreamConfig().getOperatorID(), _ -> {});
    return super.createStreamOperator(parameters);
  }

  @Override
  public OperatorCoordinator.Provider getCoordinatorProvider(String name, OperatorID operatorId) {
    return new CoordinatorProvider(operatorId, accumulatorName);
  }

  private record CoordinatorProvider(OperatorID operatorId, String accumulatorName)
      implements OperatorCoordinator.Provider {
    @Override
    public OperatorID getOperatorId() {
      return operatorId;
    }

    @Override
    public OperatorCoordinator create(OperatorCoordinator.Context context) {
      return new CollectSinkOperatorCoordinator(0) {
        @Override
        public CompletableFuture<CoordinationResponse> handleCoordinationRequest(
            CoordinationRequest request) {
          return CompletableFuture.completedFuture(
              InProcessCollectFunction.fetchRows(
                  accumulatorName, (CollectCoordinationRequest) request));
        }
      };
    }
  }
}
