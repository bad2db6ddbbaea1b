package io.stateward.flink.job;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// The properties of one operator that determine how its state is restored.
///
/// @param id the 32 hex digits under which its state is saved: the hash of its uid if it has one,
///   and else of its position in the job graph
/// @param uidHash an id set with `setUidHash`, whose state it takes in preference to that of `id`
/// @param uid set with `uid`, or by a compiled SQL plan
/// @param name the display name
/// @param role the operator's category
/// @param chainId the id of the first operator of its chain, whose parallelism limits it shares
/// @param parallelism the number of subtasks; -1 if a batch job determines it at run time
/// @param maxParallelism its chain's, if the job sets one; otherwise a restore adopts the
///   snapshot's
/// @param inputs the ids of its upstream operators
/// @param outputs the ids of its downstream operators
/// @param key null unless it reads a keyed stream
public record JobOperator(
    String id,
    @Nullable String uidHash,
    @Nullable String uid,
    String name,
    Role role,
    String chainId,
    int parallelism,
    @Nullable Integer maxParallelism,
    List<String> inputs,
    List<String> outputs,
    @Nullable Key key)
    implements Serializable {

  /// The category of an operator.
  public enum Role {
    SOURCE,
    SINK,
    /// A user's map, filter or process function, in one of Flink's own operators.
    FUNCTION,
    /// Any other operator, including some that connectors add.
    OTHER
  }

  /// The key type of a keyed stream.
  ///
  /// @param serializer the key serializer's snapshot, in the format of a state header
  /// @param sql whether the key is a Table API row
  @SuppressWarnings("ArrayRecordComponent") // Never changed, and never compared.
  public record Key(byte[] serializer, boolean sql) implements Serializable {}

  /// Whether it reads a keyed stream, and so may have keyed state.
  public boolean isKeyed() {
    return key != null;
  }
}
