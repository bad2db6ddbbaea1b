package io.stateward.savepoint.sql;

import io.stateward.savepoint.Operator;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.StateRef;
import io.stateward.savepoint.io.SelectionException;
import io.stateward.savepoint.row.Rows;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/// Resolves the table names `STATE` and `OPERATOR/STATE`.
final class StateNames {
  private final Snapshot snapshot;
  private final List<StateRef> states;

  StateNames(Rows rows) {
    snapshot = rows.snapshot();
    states = rows.states();
  }

  /// Finds the state that `name` denotes. Case is ignored only if no state matches exactly.
  ///
  /// @throws SelectionException if `name` matches several states
  Optional<StateRef> findState(String name) {
    List<StateRef> matches = findMatches(name, false);
    if (matches.isEmpty()) {
      // A header that could not be read may declare a state of this name.
      for (Operator operator : snapshot.operators()) {
        if (!operator.problems().isEmpty()) {
          throw operator.problems().getFirst();
        }
      }
      matches = findMatches(name, true);
    }
    if (matches.size() > 1) {
      throw new SelectionException(
          "Several states are named '%s'; write \"OPERATOR/STATE\".\nCandidates: %s"
              .formatted(name, matches.stream().map(this::getShortestName).toList()));
    }
    return matches.stream().findFirst();
  }

  /// Returns, for each state, the shortest name that denotes only that state.
  List<String> listTableNames() {
    return states.stream().map(this::getShortestName).toList();
  }

  private String getShortestName(StateRef ref) {
    return Stream.of(ref.state().name(), ref.toString())
        .filter(name -> findMatches(name, false).size() == 1)
        .findFirst()
        .orElseGet(() -> ref.operator().id() + "/" + ref.state().name());
  }

  private List<StateRef> findMatches(String name, boolean ignoreCase) {
    return states.stream().filter(ref -> matches(ref, name, ignoreCase)).toList();
  }

  private boolean matches(StateRef ref, String name, boolean ignoreCase) {
    String state = ref.state().name();
    int start = name.length() - state.length();
    return name.regionMatches(ignoreCase, start, state, 0, state.length())
        && (start == 0
            || (name.charAt(start - 1) == '/'
                && snapshot.findOperators(name.substring(0, start - 1)).contains(ref.operator())));
  }
}
