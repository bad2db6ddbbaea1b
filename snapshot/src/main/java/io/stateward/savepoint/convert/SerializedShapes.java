package io.stateward.savepoint.convert;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.type.Scalar;
import io.stateward.savepoint.type.SerializerSnapshot;
import io.stateward.savepoint.type.SqlType;
import io.stateward.savepoint.type.StoredType;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Creates the shapes of the types within one serializer snapshot. Their encoded values are slices.
final class SerializedShapes {
  private final Side side;
  private final SerializerSnapshot snapshot;
  private final Function<StoredType.Sql, SqlType> sqlTypes;
  private final Workspace workspace;
  private final SerializedScalars scalars;
  private final SerializedCodecs codecs;

  SerializedShapes(Side side, SerializerSnapshot snapshot) {
    this(side, snapshot, StoredType.Sql::type);
  }

  /// @param sqlTypes returns the type of a SQL node of `snapshot`, to which it may add field names
  SerializedShapes(
      Side side, SerializerSnapshot snapshot, Function<StoredType.Sql, SqlType> sqlTypes) {
    this.sqlTypes = sqlTypes;
    this.side = side;
    this.snapshot = snapshot;
    workspace = side.workspace();
    scalars = new SerializedScalars(side.decoder(), workspace);
    codecs = new SerializedCodecs(side.decoder(), workspace);
  }

  Shape createShape(StoredType type) {
    String name = type.typeName();
    return switch (type) {
      case Scalar scalar -> scalars.createAtom(scalar);
      case StoredType.Enumeration enumeration -> scalars.createEnum(enumeration);
      case StoredType.NullFlagged flagged ->
          Prefixed.ofNullFlag(flagged, false, createShape(flagged.value()), workspace);
      case StoredType.LengthPrefixed(StoredType value) -> new Framed(createShape(value), workspace);
      case StoredType.Ttl(StoredType value) -> createTtl(createShape(value));
      case StoredType.Struct struct ->
          createStruct(type, struct.fields().stream().map(StoredType.Field::name).toList());
      case StoredType.Tuple _ -> createStruct(type, List.of());
      case StoredType.Timer(StoredType key, StoredType namespace) ->
          createStruct(
              new StoredType.Tuple(name, List.of(Scalar.SORTED_LONG, key, namespace)),
              List.of("timestamp", "key", "namespace"));
      case StoredType.Row row ->
          new Container.Struct(
              name,
              List.of(StoredType.Row.class, row.hasKind()),
              false,
              () -> Member.listOf(List.of(), createSlots(row.parts())),
              codecs.createRow(row));
      case StoredType.Sequence(var kind, _) ->
          createCounted(type, kind == StoredType.Sequence.Kind.SET);
      case StoredType.Mapping _ -> createCounted(type, true);
      case StoredType.MaskedList(StoredType element) ->
          new Container.Repeated(
              name,
              StoredType.MaskedList.class,
              createSlots(type.parts()),
              false,
              codecs.createMaskedList(element));
      case StoredType.TaggedUnion union -> createUnion(union);
      case StoredType.Pojo pojo -> new PojoChoice(pojo, side, this);
      case StoredType.Avro avro -> new AvroShapes(side).createRoot(avro);
      case StoredType.Sql sql ->
          new SqlShapes(workspace, this::createShape)
              .createRoot(sqlTypes.apply(sql), snapshot.getDeclaration(sql), side.isProjected());
      case StoredType.Opaque opaque -> new OpaqueValue(opaque, side);
    };
  }

  /// Creates the shape of a POJO's fields, each of which has a null flag.
  Shape createPojoFields(StoredType.Pojo pojo) {
    List<StoredType.NullFlagged> types =
        pojo.fields().stream()
            .map(field -> new StoredType.NullFlagged(field.type(), true, 0))
            .toList();
    Class<?> pojoClass = side.serializers().findClass(pojo.typeName());
    return new Container.Struct(
        pojo.typeName(),
        StoredType.Pojo.class,
        true,
        () ->
            IntStream.range(0, types.size())
                .mapToObj(
                    i -> createPojoMember(pojoClass, pojo.fields().get(i).name(), types.get(i)))
                .toList(),
        codecs.createConcatenation(types));
  }

  /// A snapshot does not distinguish `int` from `Integer`, and Flink cannot read null into an
  /// `int`. Without the class, a new field that may be primitive therefore starts as zero.
  private Member createPojoMember(
      @Nullable Class<?> pojoClass, String name, StoredType.NullFlagged type) {
    Field field = pojoClass == null ? null : JavaStruct.listFields(pojoClass).get(name);
    boolean isPrimitive = field != null && field.getType().isPrimitive();
    Shape shape = Prefixed.ofNullFlag(type, isPrimitive, createShape(type.value()), workspace);
    if (type.value() == Scalar.CHAR && (isPrimitive || field == null)) {
      return new Member(
          name, shape, Member.Role.REGULAR, Set.of(), () -> PlainValues.encode(shape, "\0"));
    }
    boolean mayBePrimitive =
        field == null
            && type.value() instanceof Scalar scalar
            && EnumSet.range(Scalar.BOOLEAN, Scalar.DOUBLE).contains(scalar);
    return mayBePrimitive
        ? new Member(
            name, shape, Member.Role.REGULAR, Set.of(), () -> PlainValues.encodeZero(shape))
        : Member.of(name, shape);
  }

  private Shape createTtl(Shape inner) {
    return Wrapper.of(
        inner,
        StoredType.Ttl.class,
        value -> {
          ByteReader in = workspace.open(value);
          workspace.writeTime = in.readLong();
          return Workspace.readSlice(in, (int) in.remaining());
        },
        value -> workspace.begin().addNumber(workspace.writeTime, 8).addSlice(value).end());
  }

  private Shape createStruct(StoredType type, List<String> names) {
    return new Container.Struct(
        type.typeName(),
        StoredType.Tuple.class,
        !names.isEmpty(),
        () -> Member.listOf(names, createShapes(type.parts())),
        codecs.createConcatenation(type.parts()));
  }

  private Shape createCounted(StoredType type, boolean isUnique) {
    return new Container.Repeated(
        type.typeName(),
        StoredType.Sequence.class,
        createShapes(type.parts()),
        isUnique,
        codecs.createCounted(type.parts()));
  }

  private Shape createUnion(StoredType.TaggedUnion union) {
    List<Prefixed> branches = new ArrayList<>();
    union
        .cases()
        .forEach((tag, field) ->
            branches.add(
                Prefixed.ofBranch(
                    new byte[] {tag.byteValue()}, createShape(field.type()), workspace)));
    List<String> caseNames = union.cases().values().stream().map(StoredType.Field::name).toList();
    return new TaggedChoice(union.typeName(), caseNames, branches, null, workspace) {
      @Override
      List<Prefixed> findCandidates(Shape source, String className, boolean matchByName) {
        return branches.stream().filter(source::hasSameFormat).toList();
      }
    };
  }

  private List<Shape> createShapes(List<StoredType> types) {
    return types.stream().map(this::createShape).toList();
  }

  private List<Shape> createSlots(List<StoredType> types) {
    return types.stream().<Shape>map(type -> new NullableSlot(createShape(type), true)).toList();
  }
}
