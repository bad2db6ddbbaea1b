package io.stateward.savepoint.diff;

import io.stateward.savepoint.Operator;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.StateRef;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.row.Rows;
import io.stateward.savepoint.type.StoredType;
import io.stateward.savepoint.type.TypeDefinitionFormatter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// How the operators, states and types of two snapshots differ. Operators are matched by id, as
/// Flink matches them.
///
/// Sizes, parallelism and names are ignored, because they depend on the format and the run.
public record SnapshotDiff(List<OperatorDiff> operators) {
  /// A property whose value differs between the snapshots.
  public record Property(String name, String before, String after) {}

  /// An operator of either snapshot, with all its states.
  public record OperatorDiff(
      @Nullable Operator before,
      @Nullable Operator after,
      List<Property> properties,
      List<StateDiff> states) {
    /// The operator in the second snapshot, or in the first if it was removed.
    public Operator operator() {
      return after != null ? after : Objects.requireNonNull(before);
    }

    public ChangeType change() {
      boolean differs = states.stream().anyMatch(state -> state.change() != ChangeType.SAME);
      return getChangeType(before, after, differs || !properties.isEmpty());
    }
  }

  /// A state of either snapshot.
  public record StateDiff(
      @Nullable State before, @Nullable State after, List<Property> properties) {
    public State state() {
      return after != null ? after : Objects.requireNonNull(before);
    }

    public ChangeType change() {
      return getChangeType(before, after, !properties.isEmpty());
    }
  }

  /// Reads only `_metadata` and the headers, and throws if one of them cannot be read.
  public static SnapshotDiff of(Snapshot before, Snapshot after) {
    Stream.of(before, after)
        .flatMap(snapshot -> snapshot.operators().stream())
        .flatMap(operator -> operator.problems().stream())
        .findFirst()
        .ifPresent(problem -> {
          throw problem;
        });
    Map<Operator, List<State>> states = new LinkedHashMap<>();
    for (Snapshot snapshot : List.of(before, after)) {
      for (StateRef ref : Rows.of(snapshot).states()) {
        states.computeIfAbsent(ref.operator(), _ -> new ArrayList<>()).add(ref.state());
      }
    }
    Function<@Nullable Operator, List<State>> statesOf =
        operator -> states.getOrDefault(operator, List.of());
    return new SnapshotDiff(
        matchByKey(
            before.operators(),
            after.operators(),
            Operator::id,
            (a, b) ->
                new OperatorDiff(
                    a,
                    b,
                    a == null || b == null ? List.of() : compare(a, b),
                    matchByKey(
                        statesOf.apply(a),
                        statesOf.apply(b),
                        SnapshotDiff::getStateKey,
                        SnapshotDiff::compare))));
  }

  public boolean isSame() {
    return operators.stream().allMatch(operator -> operator.change() == ChangeType.SAME);
  }

  /// Returns the key by which states are matched. Keyed, operator and broadcast states have
  /// separate namespaces for their names.
  static String getStateKey(State state) {
    String category =
        switch (state.kind()) {
          case OPERATOR_LIST, OPERATOR_UNION -> "list";
          case BROADCAST, RAW -> state.kind().label();
          default -> "keyed";
        };
    return category + " " + state.name();
  }

  private static List<Property> compare(Operator a, Operator b) {
    return filterDifferences(
        new Property("max parallelism", "" + a.maxParallelism(), "" + b.maxParallelism()));
  }

  private static StateDiff compare(@Nullable State a, @Nullable State b) {
    if (a == null || b == null) {
      return new StateDiff(a, b, List.of());
    }
    boolean bothRecordTtl = a.ttl().isPresent() && b.ttl().isPresent();
    return new StateDiff(
        a,
        b,
        filterDifferences(
            new Property("kind", a.kind().label(), b.kind().label()),
            compareTypes("key type", a.keyType(), b.keyType()),
            compareTypes("namespace type", a.namespaceType(), b.namespaceType()),
            compareTypes("type", a.type(), b.type()),
            new Property("TTL", formatTtl(a, bothRecordTtl), formatTtl(b, bothRecordTtl))));
  }

  /// Compares the type names, or the full definitions if the names are equal.
  private static Property compareTypes(
      String name, @Nullable StoredType a, @Nullable StoredType b) {
    if (a == null || b == null) {
      return new Property(name, "", "");
    }
    return a.typeName().equals(b.typeName())
        ? new Property(
            name, TypeDefinitionFormatter.formatType(a), TypeDefinitionFormatter.formatType(b))
        : new Property(name, a.typeName(), b.typeName());
  }

  private static String formatTtl(State state, boolean withDuration) {
    if (withDuration) {
      return state.ttl().orElseThrow().millis() + " ms";
    }
    return state.hasTtl() ? "on" : "off";
  }

  private static List<Property> filterDifferences(Property... properties) {
    return Stream.of(properties)
        .filter(property -> !property.before().equals(property.after()))
        .toList();
  }

  private static ChangeType getChangeType(
      @Nullable Object before, @Nullable Object after, boolean differs) {
    if (before == null || after == null) {
      return before == null ? ChangeType.ADDED : ChangeType.REMOVED;
    }
    return differs ? ChangeType.CHANGED : ChangeType.SAME;
  }

  private static <T, D> List<D> matchByKey(
      List<T> before,
      List<T> after,
      Function<T, Object> key,
      BiFunction<@Nullable T, @Nullable T, D> compare) {
    Map<Object, T> unmatched = new LinkedHashMap<>();
    after.forEach(item -> unmatched.putIfAbsent(key.apply(item), item));
    List<D> pairs = new ArrayList<>();
    before.forEach(item -> pairs.add(compare.apply(item, unmatched.remove(key.apply(item)))));
    unmatched.values().forEach(item -> pairs.add(compare.apply(null, item)));
    return pairs;
  }
}
