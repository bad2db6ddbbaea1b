package io.stateward.savepoint.convert;

import io.stateward.remedy.Remedy;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;

/// Plans a conversion of which at least one side is a [Choice], one source branch at a time.
///
/// A known branch that cannot be converted is an error only for a value of that branch, unless no
/// known branch can be. A branch that is found only in the values is planned on first use.
final class ChoicePlanner {
  private final Planner planner;
  private final Shape source;
  private final Shape target;
  private final Scope scope;
  private final IdentityHashMap<Shape, Mapper> mappers = new IdentityHashMap<>();

  ChoicePlanner(Planner planner, Shape source, Shape target, Scope scope) {
    this.planner = planner;
    this.source = source;
    this.target = target;
    this.scope = scope;
  }

  Mapper plan() {
    if (!(source instanceof Choice choice)) {
      Mapper mapper = planBranch(source, false);
      return value -> source.isNull(value) ? null : mapper.map(value);
    }
    List<Shape> branches = new ArrayList<>(choice.branches());
    Shape guess = choice.guessBranch(target);
    if (guess != null) {
      branches.add(guess);
    }
    List<ConversionException> failures = new ArrayList<>();
    for (Shape branch : branches) {
      int logSize = planner.log.size();
      try {
        mappers.put(branch, planBranch(branch, choice.isMatchedByName(branch)));
      } catch (ConversionException e) {
        planner.log.removeFrom(logSize);
        failures.add(e);
      }
    }
    if (mappers.isEmpty() && !failures.isEmpty()) {
      throw failures.getFirst();
    }
    if (choice.hasSameFormat(target)
        && failures.isEmpty()
        && mappers.values().stream().allMatch(Mapper::isCopy)) {
      return Mapper.COPY;
    }
    Mapper selector =
        value -> {
          Shape branch = choice.selectBranch(value);
          if (branch == null) {
            return null;
          }
          Mapper mapper = mappers.get(branch);
          return (mapper != null ? mapper : planUnlistedBranch(choice, branch)).map(value);
        };
    // The transcoder of a tagged branch rejects the values of every other branch.
    Mapper first =
        choice instanceof TaggedChoice && !branches.isEmpty()
            ? mappers.get(branches.getFirst())
            : null;
    return Mapper.withTranscoder(
        selector, first == null || first.isCopy() ? null : first.findTranscoder());
  }

  private Mapper planBranch(Shape branch, boolean matchByName) {
    if (!(target instanceof Choice choice)) {
      return planner.plan(branch, target, scope);
    }
    String className = planner.rules.renames().getOrDefault(branch.className(), branch.className());
    ConversionException failure = null;
    for (Shape candidate : choice.findCandidates(branch, className, matchByName)) {
      int logSize = planner.log.size();
      try {
        Mapper mapper = planner.plan(branch, candidate, scope);
        if (!className.equals(branch.className())) {
          planner.log.addClassRename(branch.className(), className);
        }
        return mapper;
      } catch (ConversionException e) {
        planner.log.removeFrom(logSize);
        failure = failure == null ? e : failure;
      }
    }
    throw failure != null
        ? failure
        : new ConversionException(
            "the job's %s has no subtype for %s; if that class was renamed, use %s"
                .formatted(target.name(), branch.name(), Remedy.Hint.RENAME_FIELD.format()));
  }

  /// The plan could not list the fields of `branch`, so a partial one requires permission.
  private Mapper planUnlistedBranch(Choice choice, Shape branch) {
    int logSize = planner.log.size();
    Mapper mapper;
    List<FieldOutcome> outcomes;
    try {
      mapper = planBranch(branch, choice.isMatchedByName(branch));
    } finally {
      outcomes = planner.log.removeFrom(logSize);
    }
    for (FieldOutcome outcome : outcomes) {
      boolean isDropped = outcome.kind() == FieldOutcome.Kind.DROPPED;
      boolean isPartial = isDropped || outcome.kind() == FieldOutcome.Kind.STARTING_EMPTY;
      if (isPartial
          && !planner.rules.allowPartial()
          && !planner.log.contains(outcome.path(), outcome.kind())) {
        throw new ConversionException(
            "the value is a %s, whose field '%s' would %s; accept that with %s"
                .formatted(
                    branch.name(),
                    outcome.path(),
                    isDropped ? "be dropped" : "start empty",
                    Remedy.Hint.ALLOW_PARTIAL.format()));
      }
    }
    mappers.put(branch, mapper);
    return mapper;
  }
}
