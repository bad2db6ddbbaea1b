package io.stateward.flink.probe;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/// A state's name, kind and serializers, as a snapshot's header holds them.
///
/// @param keyed whether it is keyed state, whose names are independent of operator state names
/// @param kind `VALUE`, `LIST`, `MAP`, `REDUCING`, `AGGREGATING`, `TIMERS`, `OPERATOR_LIST`,
///   `OPERATOR_UNION` or `BROADCAST`
/// @param serializers the stored form of each serializer's snapshot, by role
/// @param fieldOrders the field names, in stored order, of each type whose serializer stores none:
///   a class that Kryo serializes, by its name, and a `Row` with named fields, by [#ROW_PREFIX] and
///   its ordinal. Only an opened operator has them
/// @param ttlMillis the TTL with which a job registers it; 0 for none, and for a stored state
public record StateSchema(
    boolean keyed,
    String name,
    String kind,
    Map<String, byte[]> serializers,
    Map<String, List<String>> fieldOrders,
    long ttlMillis)
    implements Serializable {
  /// The prefix of a `Row`'s key in [#fieldOrders].
  public static final String ROW_PREFIX = "Row ";

  /// The role of the serializer of values, or of a whole list or map.
  public static final String VALUE = "VALUE_SERIALIZER";

  /// The role of a window's serializer.
  public static final String NAMESPACE = "NAMESPACE_SERIALIZER";

  /// The role of the serializer of keys.
  public static final String KEY = "KEY_SERIALIZER";

  /// Creates a schema whose field orders and TTL are unknown.
  public StateSchema(boolean keyed, String name, String kind, Map<String, byte[]> serializers) {
    this(keyed, name, kind, serializers, Map.of(), 0);
  }

  /// Represents the operator's key serializer as a pseudo-state.
  public static StateSchema ofKey(byte[] serializer) {
    return new StateSchema(true, "", "KEY", Map.of(KEY, serializer));
  }

  /// Whether this is the pseudo-state of [#ofKey].
  public boolean isKey() {
    return kind.equals("KEY");
  }

  /// Whether Flink would match `other` to this state by name.
  public boolean hasSameName(StateSchema other) {
    return keyed == other.keyed && isKey() == other.isKey() && name.equals(other.name);
  }

  /// Whether `other` is the same state, with byte-identical serializer snapshots.
  boolean hasSameSerializers(StateSchema other) {
    return hasSameName(other)
        && kind.equals(other.kind)
        && serializers.keySet().equals(other.serializers.keySet())
        && serializers.keySet().stream()
            .allMatch(role -> Arrays.equals(serializers.get(role), other.serializers.get(role)));
  }
}
