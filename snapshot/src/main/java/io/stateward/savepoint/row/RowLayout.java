package io.stateward.savepoint.row;

import io.stateward.common.Internal;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.header.StateKind;
import io.stateward.savepoint.type.Scalar;
import io.stateward.savepoint.type.StoredType;
import org.jspecify.annotations.Nullable;

/// The fields of a state's rows, and their types. The type of an absent field is null.
///
/// @param value the value type, excluding the preceding null flag and write timestamp
/// @param hasNullFlag whether the value is preceded by a null flag
@Internal
public record RowLayout(
    boolean hasSubtask,
    @Nullable StoredType key,
    @Nullable StoredType namespace,
    boolean hasIndex,
    @Nullable StoredType mapKey,
    StoredType value,
    boolean hasNullFlag,
    boolean hasLastWrite) {

  public static RowLayout of(State state) {
    StateKind kind = state.kind();
    StoredType value = state.type();
    StoredType mapKey = null;
    boolean hasNullFlag = false;
    if (kind == StateKind.TIMERS) {
      value = Scalar.SORTED_LONG;
    } else if (kind == StateKind.LIST && value instanceof StoredType.Sequence list) {
      value = list.element();
    } else if ((kind == StateKind.MAP || kind == StateKind.BROADCAST)
        && value instanceof StoredType.Mapping map) {
      mapKey = map.key();
      value = map.value();
      if (kind == StateKind.MAP && value instanceof StoredType.NullFlagged flagged) {
        value = flagged.value();
        hasNullFlag = true;
      }
    }
    boolean isCoordinator = CoordinatorCursor.STATE.equals(state);
    return new RowLayout(
        !kind.isKeyed() && !isCoordinator,
        state.keyType(),
        state.namespaceType() == Scalar.VOID_NAMESPACE ? null : state.namespaceType(),
        kind == StateKind.LIST || (!kind.isKeyed() && mapKey == null && !isCoordinator),
        mapKey,
        value instanceof StoredType.Ttl ttl ? ttl.value() : value,
        hasNullFlag,
        value instanceof StoredType.Ttl);
  }

  RowLayout withValue(StoredType type) {
    return new RowLayout(
        hasSubtask, key, namespace, hasIndex, mapKey, type, hasNullFlag, hasLastWrite);
  }
}
