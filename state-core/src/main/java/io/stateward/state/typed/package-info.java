/// Keyed state with a TTL for programs without Flink. Start at
/// [io.stateward.state.typed.StateStore].
@NullMarked
package io.stateward.state.typed;

import org.jspecify.annotations.NullMarked;
