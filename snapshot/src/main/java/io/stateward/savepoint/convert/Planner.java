package io.stateward.savepoint.convert;

import static java.util.Objects.requireNonNull;

import io.stateward.remedy.Remedy;
import io.stateward.savepoint.value.UndecodableException;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;

/// Builds the mapper between two shapes by walking both, and records the outcome of each field.
///
/// It returns [Mapper#COPY] for each pair whose encodings agree, so only the levels above a changed
/// field are split and joined.
final class Planner {
  /// Bounds the work for an Avro schema, whose named types can expand exponentially.
  private static final int MAX_PAIRS = 200_000;

  final FieldRules rules;
  final OutcomeLog log = new OutcomeLog();
  final Workspace workspace;
  private final ConversionClasses classes;
  private final Side stored;
  private final Side job;
  private int pairCount;

  /// Whether the layout of a stored value depends on its class.
  private boolean readsKryo;

  Planner(FieldRules rules, ConversionClasses classes, Side stored, Side job) {
    this.rules = rules;
    this.classes = classes;
    this.stored = stored;
    this.job = job;
    workspace = job.workspace();
  }

  /// Returns the mapper from `source` to `target`, or throws [ConversionException].
  Mapper plan(Shape source, Shape target, Scope outer) {
    Mapper recursion = outer.findAncestor(source, target);
    if (recursion != null) {
      // A recursive reference would otherwise prevent copying an unchanged Avro record.
      return AvroShapes.isSameRecord(source, target) && rules.renames().isEmpty()
          ? Mapper.COPY
          : recursion;
    }
    if (++pairCount > MAX_PAIRS) {
      throw new ConversionException("the type has more than " + MAX_PAIRS + " nested types");
    }
    Scope.Ancestor pair = new Scope.Ancestor(source, target, outer.ancestor());
    try {
      Mapper mapper = planPair(source, target, outer.withAncestor(pair));
      pair.mapper = mapper;
      return mapper;
    } catch (ConversionException | UndecodableException e) {
      throw explain(e).withPath(outer.path());
    }
  }

  /// Converts one child of a container. A failure names the field at `path`.
  Object mapChild(Mapper mapper, Object value, Shape target, String path) {
    try {
      return target.orEncodedNull(mapper.map(value));
    } catch (ConversionException | UndecodableException e) {
      throw explain(e).withPath(path);
    }
  }

  /// Returns `failure`, or explains that it is a failure to read a stored value.
  ConversionException explain(RuntimeException failure) {
    if (failure instanceof ConversionException conversion) {
      return conversion;
    }
    String advice =
        !(readsKryo || failure instanceof UndecodableException)
                || !classes.paths().snapshotJob().isEmpty()
            ? ""
            : ". If a class has changed, pass the job that wrote the snapshot with "
                + Remedy.Hint.SNAPSHOT_JOB.format();
    return new ConversionException(
        "the stored value cannot be read: " + failure.getMessage() + advice);
  }

  static ConversionException newMismatchException(Shape source, Shape target) {
    return new ConversionException(source.name() + " cannot be converted to " + target.name());
  }

  private Mapper planPair(Shape source, Shape target, Scope scope) {
    if (source instanceof Wrapper from && target instanceof Wrapper to && from.hasSameFormat(to)) {
      Mapper inner = plan(from.inner(), to.inner(), scope);
      boolean isCopy = inner.isCopy() && (from.rejectsNull() || !to.rejectsNull());
      if (isCopy) {
        return inner;
      }
      // A copy would not detect a null within the content, which the target must reject.
      Transcoder content = inner.isCopy() ? null : inner.findTranscoder();
      return Mapper.withTranscoder(
          unwrap(from, wrap(from.inner(), inner, to)),
          content == null ? null : from.createTranscoder(content));
    }
    // A null flag is paired or removed before the opaque value within it is compared.
    if (source instanceof OpaqueValue from
        && (target instanceof OpaqueValue || !(target instanceof Wrapper))) {
      return planOpaque(from, target, scope);
    }
    if (source instanceof Wrapper from && !(source instanceof OpaqueValue)) {
      return unwrap(from, plan(from.inner(), target, scope));
    }
    if (target instanceof Wrapper to) {
      if (to instanceof OpaqueValue opaque) {
        requireJobClass(opaque);
        log.addConversion(scope, source, target);
      }
      return wrap(source, plan(source, to.inner(), scope), to);
    }
    if (source instanceof Choice || target instanceof Choice) {
      return new ChoicePlanner(this, source, target, scope).plan();
    }
    if (source instanceof Atom from && target instanceof Atom to) {
      return new AtomPlanner(this, scope).plan(from, to);
    }
    if (source instanceof Container.Struct from && target instanceof Container.Struct to) {
      return preserveIdentity(from, to, new StructPlanner(this, from, to, scope).plan());
    }
    if (source instanceof Container.Repeated from
        && target instanceof Container.Repeated to
        && from.isMap() == to.isMap()) {
      return preserveIdentity(from, to, planEntries(from, to, scope));
    }
    throw newMismatchException(source, target);
  }

  private static Mapper unwrap(Wrapper source, Mapper inner) {
    return value -> {
      Object content = source.unwrap(value);
      return content == null ? null : inner.map(content);
    };
  }

  private static Mapper wrap(Shape source, Mapper inner, Wrapper target) {
    return value -> {
      Object content = source.isNull(value) ? null : inner.map(value);
      return content == null ? target.wrapNull() : target.wrap(content);
    };
  }

  private Mapper planOpaque(OpaqueValue source, Shape target, Scope scope) {
    readsKryo |= source.usesKryo();
    boolean hasOldFormat = classes.paths().writtenByFlink1() && source.usesKryo();
    if (hasOldFormat && !classes.stored().canReadKryo()) {
      throw new ConversionException(
          "Flink 1.x wrote "
              + source.name()
              + ", and its Kryo release is missing; pass that Flink installation with "
              + Remedy.Hint.SNAPSHOT_FLINK_HOME.format());
    }
    boolean isSameType =
        target instanceof OpaqueValue opaque && opaque.type().equals(source.type());
    if (isSameType && !hasOldFormat) {
      if (!source.usesKryo()
          || !source.hasDeclaredClass()
          || !source.type().snapshot().hasRemaining()
          || classes.job().classPath().isEmpty()) {
        log.add(scope, FieldOutcome.Kind.KEPT, source.name());
        return Mapper.COPY;
      }
      if (classes.paths().snapshotJob().isEmpty()) {
        // Kryo stores no schema. Only a value that is not consumed exactly reveals a changed class.
        log.add(scope, FieldOutcome.Kind.KEPT, source.name());
        return value -> source.unwrap(value) == null ? null : value;
      }
    } else if (hasOldFormat && target instanceof OpaqueValue) {
      log.add(
          scope, FieldOutcome.Kind.CONVERTED, source.name() + " of Flink 1.x to " + target.name());
    } else {
      log.addConversion(scope, source, target);
    }
    if (target instanceof OpaqueValue to) {
      requireJobClass(to);
      return unwrap(source, wrap(source.inner(), plan(source.inner(), to.inner(), scope), to));
    }
    return unwrap(source, plan(source.inner(), target, scope));
  }

  private static void requireJobClass(OpaqueValue target) {
    if (!target.hasDeclaredClass()) {
      throw new ConversionException("the job's class path lacks " + target.className());
    }
  }

  private Mapper planEntries(Container.Repeated source, Container.Repeated target, Scope scope) {
    int arity = source.entry.size();
    Mapper[] mappers = new Mapper[arity];
    String[] paths = new String[arity];
    for (int i = 0; i < arity; i++) {
      boolean isKey = source.isMap() && i == 0;
      Scope child = isKey ? scope.enterField("key", "key") : scope;
      paths[i] = child.path();
      mappers[i] = plan(source.entry.get(i), target.entry.get(i), child);
    }
    boolean keepsKeysUnique = !target.isUnique || (source.isUnique && mappers[0].isCopy());
    if (source.hasSameFormat(target)
        && keepsKeysUnique
        && Stream.of(mappers).allMatch(Mapper::isCopy)) {
      return Mapper.COPY;
    }
    boolean isJavaTarget = JavaShapes.isJava(target);
    Mapper comparators = isJavaTarget ? planUndeclared(scope) : Mapper.COPY;
    return value -> {
      Parts parts = source.codec.unpack(value);
      Object[] values = parts.values;
      Set<Object> keys = keepsKeysUnique || isJavaTarget ? null : new HashSet<>();
      for (int i = 0; i < values.length; i++) {
        int child = i % arity;
        values[i] = mapChild(mappers[child], values[i], target.entry.get(child), paths[child]);
        if (keys != null && child == 0 && !keys.add(values[i])) {
          throw new ConversionException(
              "two keys or set elements collide as "
                  + Numbers.format(PlainValues.decode(target.entry.getFirst(), values[i])));
        }
      }
      parts.comparator = parts.comparator == null ? null : comparators.map(parts.comparator);
      return target.codec.pack(parts);
    };
  }

  /// Plans the conversion of a Java object of any class, whose fields are not listed.
  Mapper planUndeclared(Scope scope) {
    return plan(
        stored.javaShapes().getDeclared(Object.class),
        job.javaShapes().getDeclared(Object.class),
        scope.withoutReport());
  }

  /// Converts each Java object once, so that references to it remain shared.
  private Mapper preserveIdentity(Container source, Container target, Mapper mapper) {
    if (mapper.isCopy() || !JavaShapes.isJava(source) || !JavaShapes.isJava(target)) {
      return mapper;
    }
    return value -> {
      Object converted = workspace.convertedObjects.get(value);
      if (converted == null) {
        converted = requireNonNull(mapper.map(value));
        workspace.convertedObjects.put(value, converted);
      }
      return converted;
    };
  }
}
