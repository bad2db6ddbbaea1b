package io.stateward.flink.backend;

import io.stateward.flink.backend.TtlOverrides.StateDescription;
import io.stateward.state.Ttl;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.streaming.api.graph.StreamConfig;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Applies the [TtlOverrides] to the states of one operator.
///
/// A backend has access only to its own operator. To detect a TTL setting that also matches another
/// operator's state, it registers a claim on the setting in the TaskManager's shared resources. The
/// second operator to register fails the job.
final class OperatorTtlResolver implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(OperatorTtlResolver.class);

  /// Flink formats a subtask's identifier as `Class_id_(1/2)`.
  private static final Pattern OPERATOR_ID = Pattern.compile("_([0-9a-f]{32})_");

  private final TtlOverrides settings;
  private final Environment environment;
  private final TypeSerializer<?> keySerializer;
  private final String operatorId;
  private final List<String> claims = new ArrayList<>();

  private record Claim(StateDescription state) implements AutoCloseable {
    @Override
    public void close() {}
  }

  OperatorTtlResolver(
      TtlOverrides settings, StateBackend.KeyedStateBackendParameters<?> parameters) {
    this.settings = settings;
    this.environment = parameters.getEnv();
    this.keySerializer = parameters.getKeySerializer();
    Matcher id = OPERATOR_ID.matcher(parameters.getOperatorIdentifier());
    this.operatorId = id.find() ? id.group(1) : "0".repeat(32);
  }

  /// Returns the effective TTL of the state that `descriptor` describes.
  @Nullable Ttl resolveTtl(StateDescriptor<?, ?> descriptor) throws Exception {
    Ttl declared = TtlConverter.fromFlink(descriptor.getTtlConfig());
    if (settings.isEmpty()) {
      return declared;
    }
    StateDescription state =
        StateDescription.of(operatorId, findOperatorName(), keySerializer, descriptor);
    for (String key : settings.findMatchingTtlKeys(state)) {
      String claim = environment.getJobID() + " " + key;
      claims.add(claim);
      StateDescription first =
          environment
              .getSharedResources()
              .getOrAllocateSharedResource(claim, this, _ -> new Claim(state), 0)
              .resourceHandle()
              .state();
      if (!first.operatorId().equals(operatorId)) {
        throw new IllegalConfigurationException(
            TtlOverrides.formatAmbiguityError(key, List.of(first, state)));
      }
    }
    Ttl ttl = settings.resolveTtl(state, declared);
    if (!Objects.equals(ttl, declared)) {
      LOG.info(
          "The configuration overrides the TTL of state '{}' of operator {} with {}; the job declares {}",
          state.name(),
          state.operatorName(),
          ttl,
          declared);
    }
    return ttl;
  }

  private @Nullable String findOperatorName() {
    ClassLoader userClassLoader = environment.getUserCodeClassLoader().asClassLoader();
    for (StreamConfig operator :
        new StreamConfig(environment.getTaskConfiguration())
            .getTransitiveChainedTaskConfigsWithSelf(userClassLoader)
            .values()) {
      if (operator.getOperatorName() != null
          && operator.getOperatorID().toHexString().equals(operatorId)) {
        return operator.getOperatorName();
      }
    }
    return null;
  }

  @Override
  public void close() {
    claims.forEach(claim ->
        IOUtils.closeQuietly(() -> environment.getSharedResources().release(claim, this, _ -> {})));
  }
}
