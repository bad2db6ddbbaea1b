package io.stateward.savepoint.convert;

import static java.util.Objects.requireNonNullElse;

import io.stateward.savepoint.convert.FieldOutcome.Kind;
import io.stateward.savepoint.convert.MemberMapping.MemberMapper;
import io.stateward.savepoint.type.StoredType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// Plans the conversion between two structs, one target member at a time.
final class StructPlanner {
  private final Planner planner;
  private final Container.Struct source;
  private final Container.Struct target;
  private final Scope scope;
  private final RowRule rule;
  private final boolean isExplicit;
  private final BitSet usedMembers = new BitSet();
  private boolean isCopy;

  StructPlanner(Planner planner, Container.Struct source, Container.Struct target, Scope outer) {
    this.planner = planner;
    this.source = source;
    this.target = target;
    RowRule explicit = SqlShapes.isRow(source) && SqlShapes.isRow(target) ? outer.rowRule() : null;
    isExplicit = explicit != null;
    scope = explicit != null && explicit.equals(planner.rules.row()) ? outer.withRootPath() : outer;
    rule = FieldPairing.pair(source, target, explicit, planner.rules, scope.storedPath());
    isCopy = source.hasSameFormat(target) && source.members().size() == target.members().size();
  }

  Mapper plan() {
    boolean isClass =
        source.isNamed
            && target.isNamed
            && !SqlShapes.isRow(source)
            && source.format() != StoredType.Tuple.class;
    if (isClass ? !source.name().equals(target.name()) : !source.hasSameFormat(target)) {
      planner.log.addConversion(scope, source, target);
    }
    MemberMapping[] members = new MemberMapping[target.members().size()];
    Arrays.setAll(members, this::planMember);
    for (int i = 0; i < source.members().size(); i++) {
      Member member = source.members().get(i);
      if (!usedMembers.get(i) && member.role() != Member.Role.TRANSIENT) {
        String name = rule.storedNames().get(i);
        planner.log.add(scope.enterField(name, name), Kind.DROPPED, member.shape().name());
      }
    }
    if (isCopy) {
      return Mapper.COPY;
    }
    JavaStruct allocator =
        JavaShapes.isJava(source) && target.codec instanceof JavaStruct java ? java : null;
    Mapper mapper =
        value -> {
          Parts stored = source.codec.unpack(value);
          Parts parts = new Parts(new Object[members.length]);
          parts.rowKind = stored.rowKind;
          // The instance exists before its fields are converted, so that they can refer to it.
          parts.instance = allocator == null ? null : allocator.allocate();
          if (parts.instance != null) {
            planner.workspace.convertedObjects.put(value, parts.instance);
          }
          for (int i = 0; i < members.length; i++) {
            parts.values[i] = members[i].mapper().map(stored.values);
          }
          return target.codec.pack(parts);
        };
    return Mapper.withTranscoder(mapper, source.codec.createTranscoder(target.codec, members));
  }

  private MemberMapping planMember(int index) {
    Member member = target.members().get(index);
    RowRule.Field field = rule.fields().get(index);
    Scope newField = scope.enterField(field.name(), field.name());
    if (member.role() == Member.Role.TRANSIENT) {
      return MemberMapping.of(
          field.source() instanceof FieldSource.Stored stored ? List.of(stored.index()) : List.of(),
          planTransient(field.source()));
    }
    isCopy &=
        field.source() instanceof FieldSource.Stored(int storedIndex, _) && storedIndex == index;
    try {
      return switch (field.source()) {
        case FieldSource.Stored stored -> planStored(stored, field.name(), member.shape());
        case FieldSource.Derived derived ->
            MemberMapping.of(derived.indexes(), planDerived(derived, member.shape(), newField));
        case FieldSource.Initial initial ->
            MemberMapping.of(List.of(), planInitial(initial.value(), member, newField));
      };
    } catch (ConversionException e) {
      throw e.withPath(newField.path());
    }
  }

  private MemberMapping planStored(FieldSource.Stored stored, String name, Shape shape) {
    int index = stored.index();
    Shape storedShape = useMember(index);
    String storedName = rule.storedNames().get(index);
    Scope field =
        scope
            .enterField(storedName, name)
            .withRowRule(isExplicit ? stored.nested() : scope.rowRule());
    if (!storedName.equals(name)
        && (!isExplicit || planner.rules.findNewName(field.storedPath()) != null)) {
      planner.log.add(field, Kind.CONVERTED, "renamed from " + storedName);
    }
    Mapper mapper = planner.plan(storedShape, shape, field);
    int[] inputs = {index};
    if (mapper.isCopy()) {
      return new MemberMapping(inputs, values -> values[index], Transcoder.COPY, true);
    }
    isCopy = false;
    String path = field.path();
    return new MemberMapping(
        inputs,
        values -> planner.mapChild(mapper, values[index], shape, path),
        mapper.findTranscoder(),
        SqlShapes.isIntegerWidening(storedShape, shape));
  }

  private MemberMapper planDerived(FieldSource.Derived derived, Shape shape, Scope field) {
    List<Shape> shapes = derived.indexes().stream().map(this::useMember).toList();
    planner.log.add(field, Kind.DERIVED, derived.description());
    return values -> {
      List<@Nullable Object> arguments = new ArrayList<>(shapes.size());
      try {
        for (int i = 0; i < shapes.size(); i++) {
          arguments.add(PlainValues.decode(shapes.get(i), values[derived.indexes().get(i)]));
        }
        return PlainValues.encode(shape, derived.function().derive(arguments));
      } catch (ConversionException | ArithmeticException e) {
        throw new ConversionException("cannot derive it from " + arguments + ": " + e.getMessage())
            .withPath(field.path());
      }
    };
  }

  private MemberMapper planInitial(@Nullable Object initial, Member member, Scope field) {
    String text = planner.rules.defaults().get(field.path());
    Supplier<Object> factory;
    if (text != null) {
      factory = () -> PlainValues.encodeText(member.shape(), text);
    } else {
      factory =
          initial == null
              ? member::createInitialValue
              : () -> PlainValues.encode(member.shape(), initial);
    }
    Object value = factory.get();
    if (text != null || member.role() == Member.Role.DEFAULTED) {
      planner.log.add(
          field,
          Kind.DEFAULTED,
          text != null ? text : Numbers.format(PlainValues.decode(member.shape(), value)));
    } else {
      planner.log.add(field, Kind.STARTING_EMPTY, member.shape().name());
    }
    if (JavaShapes.isJava(target)) {
      // Kryo would store a shared instance as one object.
      return _ -> factory.get();
    }
    Object constant = value instanceof Slice slice ? Slice.of(slice.toByteArray()) : value;
    return _ -> constant;
  }

  /// A transient field is usually a cache or a resource, which its class initializes. It is carried
  /// where possible, because a custom Kryo serializer may store it.
  private MemberMapper planTransient(FieldSource origin) {
    if (!(origin instanceof FieldSource.Stored(int index, _))) {
      return _ -> JavaStruct.UNSET;
    }
    Mapper mapper = planner.planUndeclared(scope);
    return values -> {
      try {
        return NullableSlot.NULL.equals(values[index])
            ? JavaStruct.UNSET
            : requireNonNullElse(mapper.map(values[index]), JavaStruct.UNSET);
      } catch (ConversionException _) {
        return JavaStruct.UNSET;
      }
    };
  }

  private Shape useMember(int index) {
    if (index < 0 || index >= source.members().size()) {
      throw new ConversionException("the stored row has no field at index " + index);
    }
    usedMembers.set(index);
    return source.members().get(index).shape();
  }
}
