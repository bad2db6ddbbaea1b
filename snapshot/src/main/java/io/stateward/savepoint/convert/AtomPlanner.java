package io.stateward.savepoint.convert;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.stateward.savepoint.convert.Atom.Family;
import java.util.HashMap;
import java.util.Map;

/// Plans the conversion between two atoms, through their plain values.
record AtomPlanner(Planner planner, Scope scope) {
  Mapper plan(Atom source, Atom target) {
    // An Avro logical type that only one side declares does not change the underlying value.
    Atom from =
        isConvertible(source, target) || target.underlying() != null
            ? source
            : requireNonNullElse(source.underlying(), source);
    Atom to =
        isConvertible(source, target) || source.underlying() != null
            ? target
            : requireNonNullElse(target.underlying(), target);
    Map<String, String> renames = findRenamedConstants(from);
    boolean isCopy =
        from.hasSameFormat(to) && to.capacity() >= from.capacity() && renames.isEmpty();
    if (!isCopy && !isConvertible(from, to)) {
      throw Planner.newMismatchException(source, target);
    }
    if (source.name().equals(target.name())) {
      planner.log.add(scope, FieldOutcome.Kind.KEPT, target.name());
    } else {
      planner.log.addConversion(scope, source, target);
    }
    if (isCopy) {
      return Mapper.COPY;
    }
    if (AvroScalars.isRoundingPromotion(from, to)) {
      return value -> to.encode(AvroScalars.promote(requireNonNull(from.decode(value)), to));
    }
    Mapper mapper =
        value -> {
          Object plain = from.decode(value);
          if (plain instanceof String constant) {
            plain = renames.getOrDefault(constant, constant);
          }
          return plain == null ? null : to.encode(plain);
        };
    return Mapper.withTranscoder(mapper, SerializedScalars.findWidening(from, to));
  }

  private Map<String, String> findRenamedConstants(Atom source) {
    Map<String, String> renames = new HashMap<>();
    for (String constant : source.constants()) {
      String newName = planner.rules.findNewName(Scope.join(scope.storedPath(), constant));
      if (newName != null) {
        renames.put(constant, newName);
        planner.log.add(
            scope.enterField(constant, newName),
            FieldOutcome.Kind.CONVERTED,
            "renamed from " + constant);
      }
    }
    return renames;
  }

  static boolean isConvertible(Atom source, Atom target) {
    return source.family() == target.family()
        ? source.family() != Family.OTHER
        : source.family() == Family.EXACT_NUMBER && target.family() == Family.FLOATING_POINT;
  }
}
