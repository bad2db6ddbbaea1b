package io.stateward.savepoint.row;

import io.stateward.savepoint.Operator;
import io.stateward.savepoint.header.State;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/// One value, list element, map entry or timer.
///
/// Keys and values have the Java types that [io.stateward.savepoint.value.ValueDecoder#read]
/// documents. A field that does not apply to the state is null.
///
/// @param subtask the subtask index, for operator state
/// @param namespace usually the window
/// @param index the position in a list
/// @param value for a timer, its timestamp in milliseconds
/// @param lastWrite the write timestamp, for state with a TTL
/// @param rowKind `-U`, `+U` or `-D`, if the value holds a row that is not an insert
public record Row(
    Operator operator,
    State state,
    @Nullable Integer subtask,
    @Nullable Object key,
    @Nullable Object namespace,
    @Nullable Long index,
    @Nullable Object mapKey,
    @Nullable Object value,
    @Nullable Instant lastWrite,
    @Nullable String rowKind) {}
