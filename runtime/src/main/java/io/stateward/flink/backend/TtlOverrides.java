package io.stateward.flink.backend;

import io.stateward.common.BackendOptionKeys;
import io.stateward.common.KeepFirstStateNames;
import io.stateward.common.OperatorSelector;
import io.stateward.state.Ttl;
import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.BooleanSerializer;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.ReadableConfig;
import org.jspecify.annotations.Nullable;

/// The settings that change a state's TTL without a change to the job:
///
/// ```yaml
/// state.backend.stateward.ttl.[OPERATOR/]STATE: 6 h
/// state.backend.stateward.refresh-on-read.[OPERATOR/]STATE: true
/// ```
///
/// A setting with an operator takes precedence over one without. A refresh setting removes no row,
/// so it may match the states of several operators; a TTL setting may not.
public final class TtlOverrides implements Serializable {
  private static final long serialVersionUID = 1L;

  private static final String TTL_PREFIX = BackendOptionKeys.TTL_PREFIX;
  private static final String REFRESH_PREFIX = BackendOptionKeys.REFRESH_ON_READ_PREFIX;

  /// States of Flink's DataStream window and CEP operators, which delete their rows themselves.
  private static final Pattern OPERATOR_MANAGED_STATE_NAMES =
      Pattern.compile(
          "window-contents|merging-window-set|nfaStateName|eventQueuesStateName|sharedBuffer-.*");

  /// A keyed state that a job registers.
  ///
  /// @param operatorId in hexadecimal
  /// @param isSqlOperator whether the operator is one of SQL's, which key their state by `RowData`
  /// @param hasTtl whether the job itself gives it a TTL
  /// @param isBooleanValueState whether it is a value state of booleans
  public record StateDescription(
      String operatorId,
      @Nullable String operatorName,
      boolean isSqlOperator,
      String name,
      boolean hasTtl,
      boolean isBooleanValueState) {

    /// Describes the state of `descriptor`, whose serializer must be initialized.
    public static StateDescription of(
        String operatorId,
        @Nullable String operatorName,
        TypeSerializer<?> keys,
        StateDescriptor<?, ?> descriptor) {
      return new StateDescription(
          operatorId,
          operatorName,
          keys.getClass().getName().startsWith("org.apache.flink.table."),
          descriptor.getName(),
          descriptor.getTtlConfig().isEnabled(),
          descriptor.getSerializer() instanceof BooleanSerializer);
    }
  }

  /// @param value the TTL in milliseconds, 0 for none; or 1 to refresh on read, 0 not to
  private record Setting(String key, String selector, long value) implements Serializable {
    boolean matchesState(StateDescription state) {
      return selector.equals(state.name())
          || (selector.endsWith("/" + state.name())
              && matchesOperator(
                  selector.substring(0, selector.length() - state.name().length() - 1), state));
    }

    private static boolean matchesOperator(String operator, StateDescription state) {
      byte[] uidHash = FlinkAdapter.hashOperatorUid(operator);
      return new OperatorSelector(operator, HexFormat.of().formatHex(uidHash))
          .matches(new OperatorSelector.Candidate(state.operatorId(), null, state.operatorName()));
    }
  }

  private final List<Setting> ttls;
  private final List<Setting> refreshes;

  private TtlOverrides(List<Setting> ttls, List<Setting> refreshes) {
    this.ttls = ttls;
    this.refreshes = refreshes;
  }

  /// Reads the settings.
  ///
  /// @throws IllegalConfigurationException if a value is not a valid duration or boolean
  public static TtlOverrides from(ReadableConfig config) {
    Map<String, String> all = new TreeMap<>(config.toMap());
    return new TtlOverrides(
        parseSettings(all, TTL_PREFIX, Durations.SYNTAX, text -> Durations.parse(text).toMillis()),
        parseSettings(
            all,
            REFRESH_PREFIX,
            "true or false",
            text -> ConfigurationUtils.<Boolean>convertValue(text.strip(), Boolean.class) ? 1 : 0));
  }

  public boolean isEmpty() {
    return ttls.isEmpty() && refreshes.isEmpty();
  }

  private static List<Setting> parseSettings(
      Map<String, String> all, String prefix, String expected, ToLongFunction<String> parser) {
    List<Setting> settings = new ArrayList<>();
    all.forEach((key, text) -> {
      if (key.startsWith(prefix)) {
        try {
          settings.add(new Setting(key, key.substring(prefix.length()), parser.applyAsLong(text)));
        } catch (IllegalArgumentException | ArithmeticException e) {
          throw new IllegalConfigurationException(
              key + " is '" + text + "', but must be " + expected, e);
        }
      }
    });
    return List.copyOf(settings);
  }

  /// Returns a message for each invalid setting, given all keyed `states` of a job.
  public List<String> findValidationErrors(List<StateDescription> states) {
    List<String> errors = new ArrayList<>();
    for (Setting setting : ttls) {
      List<StateDescription> matchedStates = states.stream().filter(setting::matchesState).toList();
      if (matchedStates.size() > 1) {
        errors.add(formatAmbiguityError(setting.key(), matchedStates));
      } else {
        matchedStates.forEach(state -> findValidationError(setting, state).ifPresent(errors::add));
      }
    }
    for (Setting setting : refreshes) {
      List<StateDescription> matchedStates = states.stream().filter(setting::matchesState).toList();
      if (!matchedStates.isEmpty() && matchedStates.stream().noneMatch(this::hasEffectiveTtl)) {
        errors.add(
            setting.key()
                + " matches a state without a TTL. Set one with "
                + TTL_PREFIX
                + setting.selector());
      }
    }
    return errors;
  }

  /// Returns the keys of the settings that match none of `states`.
  public List<String> findUnmatchedKeys(List<StateDescription> states) {
    return Stream.concat(ttls.stream(), refreshes.stream())
        .filter(setting -> states.stream().noneMatch(setting::matchesState))
        .map(Setting::key)
        .toList();
  }

  /// Returns the effective TTL of `state`, whose descriptor has the TTL `declared`.
  ///
  /// @throws IllegalConfigurationException if a setting would change the operator's results
  @Nullable Ttl resolveTtl(StateDescription state, @Nullable Ttl declared) {
    Ttl ttl = declared;
    Optional<Setting> duration = findMostSpecific(ttls, state);
    if (duration.isPresent()) {
      Optional<String> error = findValidationError(duration.get(), state);
      if (error.isPresent()) {
        throw new IllegalConfigurationException(error.get());
      }
      if (duration.get().value() == 0) {
        return null;
      }
      Ttl base = declared == null ? Ttl.of(Duration.ofMillis(1)) : declared;
      ttl = new Ttl(duration.get().value(), base.refresh(), base.visibility(), base.reclaimed());
    }
    Optional<Setting> refresh = findMostSpecific(refreshes, state);
    if (ttl == null || refresh.isEmpty()) {
      return ttl;
    }
    Ttl.Refresh refreshMode =
        refresh.get().value() == 1 ? Ttl.Refresh.ON_READ_AND_WRITE : Ttl.Refresh.ON_WRITE;
    return new Ttl(ttl.millis(), refreshMode, ttl.visibility(), ttl.reclaimed());
  }

  /// Returns the keys of the TTL settings that match `state`, and so must not match another state.
  List<String> findMatchingTtlKeys(StateDescription state) {
    return ttls.stream().filter(setting -> setting.matchesState(state)).map(Setting::key).toList();
  }

  static String formatAmbiguityError(String key, List<StateDescription> states) {
    return key
        + " matches states of several operators. Qualify it with one of: "
        + states.stream()
            .map(state ->
                state.operatorId().substring(0, 8)
                    + "/"
                    + state.name()
                    + " ("
                    + state.operatorName()
                    + ")")
            .collect(Collectors.joining(", "));
  }

  /// Whether a state has a TTL once the settings apply.
  public boolean hasEffectiveTtl(StateDescription state) {
    return findTtlMillis(state).map(millis -> millis > 0).orElse(state.hasTtl());
  }

  /// Returns the TTL that a setting gives `state`, where 0 means none.
  public Optional<Long> findTtlMillis(StateDescription state) {
    return findMostSpecific(ttls, state).map(Setting::value);
  }

  private static Optional<Setting> findMostSpecific(
      List<Setting> settings, StateDescription state) {
    return settings.stream()
        .filter(setting -> setting.matchesState(state))
        .max(Comparator.comparingInt(setting -> setting.selector().length()));
  }

  /// Flink's operators enable a TTL on the states that support one, and SQL operators then behave
  /// differently: they emit unchanged rows again to refresh downstream state. Only the states of
  /// keep-first deduplication can safely be given a TTL externally.
  private static Optional<String> findValidationError(Setting setting, StateDescription state) {
    boolean keepFirst =
        state.isBooleanValueState() && KeepFirstStateNames.SQL.contains(state.name());
    if (setting.value() == 0 || state.hasTtl() || keepFirst) {
      return Optional.empty();
    }
    String message =
        "%s is not allowed: state '%s' of operator %s has no TTL, and expiring its rows changes the operator's results. "
            .formatted(
                setting.key(),
                state.name(),
                Objects.requireNonNullElse(state.operatorName(), state.operatorId()));
    if (state.isSqlOperator()) {
      return Optional.of(
          message
              + "Set table.exec.state.ttl, and then override the TTL of the states to which it applies");
    }
    return OPERATOR_MANAGED_STATE_NAMES.matcher(state.name()).matches()
        ? Optional.of(message + "The operator deletes these rows itself")
        : Optional.empty();
  }
}
