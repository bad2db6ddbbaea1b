package io.stateward.savepoint;

import io.stateward.common.OperatorSelector;
import io.stateward.savepoint.io.SelectionException;
import io.stateward.savepoint.metadata.OperatorId;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Resolves selector strings to operators and states.
final class SelectorResolver {
  private static final int MAX_LISTED = 20;

  private SelectorResolver() {}

  static Operator resolveOperator(List<Operator> operators, String selector) {
    List<Operator> matches = findOperators(operators, selector);
    if (matches.size() == 1) {
      return matches.getFirst();
    }
    throw new SelectionException(
        matches.isEmpty()
            ? "No operator has "
                + parseSelector(selector).describeMissing()
                + ".\nOperators: "
                + formatLabels(operators)
            : "'"
                + selector
                + "' matches several operators; specify a uid or an id.\nCandidates: "
                + formatLabels(matches));
  }

  static StateRef resolveState(List<Operator> operators, String selector) {
    List<StateRef> matches = resolveStates(operators, selector);
    if (matches.size() > 1) {
      throw new SelectionException(
          "'"
              + selector
              + "' matches several states; specify OPERATOR/STATE.\nCandidates: "
              + formatList(matches));
    }
    return matches.getFirst();
  }

  /// Operator and state names can contain slashes, so each slash is tried as the separator.
  static List<StateRef> resolveStates(List<Operator> operators, String selector) {
    List<StateRef> matches = new ArrayList<>();
    for (int slash = selector.indexOf('/'); slash >= 0; slash = selector.indexOf('/', slash + 1)) {
      List<Operator> owners = findOperators(operators, selector.substring(0, slash));
      List<StateRef> found = findStatesByName(owners, selector.substring(slash + 1));
      if (found.stream().map(StateRef::operator).distinct().count() > 1) {
        throw new SelectionException(
            "'"
                + selector
                + "' matches states of several operators; specify a uid or an id.\nCandidates: "
                + formatList(found));
      }
      matches.addAll(found);
    }
    List<StateRef> withExactName = findStatesByName(operators, selector);
    boolean isAmbiguous = !matches.isEmpty() && !withExactName.isEmpty();
    matches.addAll(withExactName);
    if (isAmbiguous) {
      throw new SelectionException(
          "'"
              + selector
              + "' is both a state name and OPERATOR/STATE; prefix the state name with the operator id.\nCandidates: "
              + formatList(matches));
    }
    if (matches.isEmpty()) {
      // An unreadable header may declare the state, so that error is reported instead.
      for (Operator operator : operators) {
        if (!operator.problems().isEmpty()) {
          throw operator.problems().getFirst();
        }
      }
      throw new SelectionException(
          "No state is named '"
              + selector
              + "'.\nStates: "
              + formatList(streamStates(operators).toList()));
    }
    return matches;
  }

  static List<Operator> findOperators(List<Operator> operators, String selector) {
    return parseSelector(selector)
        .selectFrom(
            operators,
            operator ->
                new OperatorSelector.Candidate(
                    operator.id().toString(), operator.uid(), operator.name()));
  }

  private static OperatorSelector parseSelector(String text) {
    return new OperatorSelector(text, OperatorId.ofUid(text).toString());
  }

  private static List<StateRef> findStatesByName(List<Operator> operators, String name) {
    return streamStates(operators).filter(ref -> ref.state().name().equals(name)).toList();
  }

  private static Stream<StateRef> streamStates(List<Operator> operators) {
    return operators.stream()
        .flatMap(
            operator -> operator.states().stream().map(state -> new StateRef(operator, state)));
  }

  private static String formatLabels(List<Operator> operators) {
    return formatList(operators.stream().map(Operator::label).toList());
  }

  private static String formatList(List<?> items) {
    String listed =
        items.stream().limit(MAX_LISTED).map(Object::toString).collect(Collectors.joining(", "));
    if (items.size() > MAX_LISTED) {
      return listed + ", and " + (items.size() - MAX_LISTED) + " more";
    }
    return items.isEmpty() ? "none" : listed;
  }
}
