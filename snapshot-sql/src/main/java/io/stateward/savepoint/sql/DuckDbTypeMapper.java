package io.stateward.savepoint.sql;

import io.stateward.savepoint.type.Scalar;
import io.stateward.savepoint.type.SqlType;
import io.stateward.savepoint.type.StoredType;
import io.stateward.savepoint.type.StoredType.Field;
import io.stateward.savepoint.value.AvroSchemas;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.SequencedMap;
import java.util.stream.Stream;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;

/// Maps stored types to column types. Ambiguous types, and those that exceed `MAX_DEPTH` or
/// `MAX_NODES`, map to `JSON`.
final class DuckDbTypeMapper {
  static final DuckDbType ANY = new DuckDbType.Any();
  static final DuckDbType TEXT = new DuckDbType.ScalarType("VARCHAR", String.class);
  static final DuckDbType INTEGER = new DuckDbType.ScalarType("INTEGER", Long.class);
  static final DuckDbType BIGINT = new DuckDbType.ScalarType("BIGINT", Long.class);
  static final DuckDbType INSTANT = new DuckDbType.ScalarType("TIMESTAMPTZ", Instant.class);
  private static final DuckDbType BOOLEAN = new DuckDbType.ScalarType("BOOLEAN", Boolean.class);
  private static final DuckDbType TINYINT = new DuckDbType.ScalarType("TINYINT", Long.class);
  private static final DuckDbType SMALLINT = new DuckDbType.ScalarType("SMALLINT", Long.class);
  private static final DuckDbType FLOAT = new DuckDbType.ScalarType("FLOAT", Float.class);
  private static final DuckDbType DOUBLE = new DuckDbType.ScalarType("DOUBLE", Double.class);
  private static final DuckDbType BLOB = new DuckDbType.ScalarType("BLOB", byte[].class);
  private static final DuckDbType DATE = new DuckDbType.ScalarType("DATE", LocalDate.class);
  private static final DuckDbType TIME = new DuckDbType.ScalarType("TIME", LocalTime.class);
  private static final DuckDbType TIMESTAMP =
      new DuckDbType.ScalarType("TIMESTAMP", LocalDateTime.class);
  private static final DuckDbType NANOS =
      new DuckDbType.ScalarType("TIMESTAMP_NS", LocalDateTime.class);

  private static final int MAX_DEPTH = 20;
  private static final int MAX_NODES = 5000;

  private int nodeCount;

  private DuckDbTypeMapper() {}

  /// Returns the common column type of `types`.
  static DuckDbType of(Collection<StoredType> types) {
    return types.stream()
        .map(type -> new DuckDbTypeMapper().mapStoredType(type, 0))
        .reduce(DuckDbTypeMapper::merge)
        .orElse(ANY);
  }

  /// Merges structs with named fields by field name, such as a class and its subclasses.
  private static DuckDbType merge(DuckDbType a, DuckDbType b) {
    if (a.equals(b)) {
      return a;
    }
    if (a instanceof DuckDbType.Struct(var first)
        && b instanceof DuckDbType.Struct(var second)
        && !first.containsKey("f0")
        && !second.containsKey("f0")) {
      SequencedMap<String, DuckDbType> fields = new LinkedHashMap<>(first);
      second.forEach((name, columnType) -> fields.merge(name, columnType, DuckDbTypeMapper::merge));
      return createStruct(fields);
    }
    return ANY;
  }

  private DuckDbType mapStoredType(StoredType type, int depth) {
    if (isTooLarge(depth)) {
      return ANY;
    }
    int childDepth = depth + 1;
    return switch (type) {
      case Scalar scalar -> mapScalar(scalar);
      case StoredType.NullFlagged _, StoredType.LengthPrefixed _ ->
          mapStoredType(type.parts().getFirst(), depth);
      case StoredType.Sequence _, StoredType.MaskedList _ ->
          new DuckDbType.ListOf(mapStoredType(type.parts().getFirst(), childDepth));
      case StoredType.Mapping map ->
          new DuckDbType.MapOf(
              mapStoredType(map.key(), childDepth), mapStoredType(map.value(), childDepth));
      case StoredType.Tuple _, StoredType.Row _ ->
          createStruct(
              List.of(),
              type.parts().stream().map(part -> mapStoredType(part, childDepth)).toList());
      case StoredType.Struct struct -> mapFields(struct.fields(), childDepth);
      case StoredType.TaggedUnion union -> mapFields(union.cases().values(), childDepth);
      case StoredType.Pojo pojo -> {
        DuckDbType columnType = mapFields(pojo.fields(), childDepth);
        for (StoredType subclass : pojo.subclasses()) {
          DuckDbType withClassField =
              merge(columnType, createStruct(List.of("@class"), List.of(TEXT)));
          columnType = merge(withClassField, mapStoredType(subclass, depth));
        }
        yield columnType;
      }
      case StoredType.Enumeration _ -> TEXT;
      case StoredType.Sql sql -> mapSqlType(sql.type(), depth);
      case StoredType.Avro avro ->
          AvroSchemas.parse(avro)
              .map(schema -> mapAvroSchema(schema, List.of(), depth))
              .orElse(ANY);
      case StoredType.Ttl _, StoredType.Timer _, StoredType.Opaque _ -> ANY;
    };
  }

  private static DuckDbType mapScalar(Scalar type) {
    return switch (type) {
      case BOOLEAN -> BOOLEAN;
      case BYTE -> TINYINT;
      case SHORT -> SMALLINT;
      case INT -> INTEGER;
      case LONG, SORTED_LONG -> BIGINT;
      case FLOAT -> FLOAT;
      case DOUBLE -> DOUBLE;
      case CHAR, STRING, STRING_VALUE, UTF8, GLOBAL_WINDOW -> TEXT;
      case BYTES -> BLOB;
      case BIG_INTEGER -> new DuckDbType.ScalarType("VARCHAR", BigInteger.class);
      case BIG_DECIMAL -> new DuckDbType.ScalarType("VARCHAR", BigDecimal.class);
      case DATE, SQL_DATE, SQL_TIME, SQL_TIMESTAMP, INSTANT -> INSTANT;
      case LOCAL_DATE -> DATE;
      case LOCAL_TIME -> TIME;
      case LOCAL_DATE_TIME -> TIMESTAMP;
      case BITMAP -> new DuckDbType.ListOf(BIGINT);
      case VOID, VOID_NAMESPACE, NOTHING, VARIANT, SERIALIZABLE -> ANY;
    };
  }

  private DuckDbType mapSqlType(SqlType type, int depth) {
    if (isTooLarge(depth)) {
      return ANY;
    }
    return switch (type) {
      case SqlType.Basic basic ->
          switch (basic) {
            case BOOLEAN -> BOOLEAN;
            case TINYINT -> TINYINT;
            case SMALLINT -> SMALLINT;
            case INT, INTERVAL_YEAR_TO_MONTH -> INTEGER;
            case BIGINT, INTERVAL_DAY_TO_SECOND -> BIGINT;
            case FLOAT -> FLOAT;
            case DOUBLE -> DOUBLE;
            case STRING -> TEXT;
            case BYTES -> BLOB;
            case DATE -> DATE;
            case TIME -> TIME;
            case BITMAP -> mapScalar(Scalar.BITMAP);
            case NULL, VARIANT -> ANY;
          };
      case SqlType.Decimal decimal -> new DuckDbType.Decimal(decimal.precision(), decimal.scale());
      case SqlType.Timestamp time ->
          time.isInstant() ? INSTANT : time.precision() > 6 ? NANOS : TIMESTAMP;
      case SqlType.Array array -> new DuckDbType.ListOf(mapSqlType(array.element(), depth + 1));
      case SqlType.Mapping map ->
          new DuckDbType.MapOf(
              mapSqlType(map.key(), depth + 1), mapSqlType(map.value(), depth + 1));
      case SqlType.Row row ->
          createStruct(
              row.names(),
              row.fields().stream().map(field -> mapSqlType(field, depth + 1)).toList());
      case SqlType.Raw raw -> mapStoredType(raw.value(), depth + 1);
    };
  }

  /// `enclosing` has the names of the records that contain `schema`, to detect recursive types.
  private DuckDbType mapAvroSchema(Schema schema, List<String> enclosing, int depth) {
    if (isTooLarge(depth) || enclosing.contains(schema.getFullName())) {
      return ANY;
    }
    if (schema.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
      return decimal.getPrecision() <= 38
          ? new DuckDbType.Decimal(decimal.getPrecision(), decimal.getScale())
          : mapScalar(Scalar.BIG_DECIMAL);
    }
    return switch (schema.getType()) {
      case NULL -> ANY;
      case BOOLEAN -> BOOLEAN;
      case FLOAT -> FLOAT;
      case DOUBLE -> DOUBLE;
      case STRING, ENUM -> TEXT;
      case BYTES, FIXED -> BLOB;
      case INT, LONG ->
          switch (AvroSchemas.getLogicalTypeName(schema)
              .replaceFirst("-(millis|micros|nanos)$", "")) {
            case "date" -> DATE;
            case "time" -> TIME;
            case "timestamp" -> INSTANT;
            case "local-timestamp" -> TIMESTAMP;
            default -> schema.getType() == Schema.Type.INT ? INTEGER : BIGINT;
          };
      case ARRAY ->
          new DuckDbType.ListOf(mapAvroSchema(schema.getElementType(), enclosing, depth + 1));
      case MAP ->
          new DuckDbType.MapOf(TEXT, mapAvroSchema(schema.getValueType(), enclosing, depth + 1));
      case UNION ->
          schema.getTypes().stream()
              .filter(branch -> branch.getType() != Schema.Type.NULL)
              .map(branch -> mapAvroSchema(branch, enclosing, depth))
              .reduce(DuckDbTypeMapper::merge)
              .orElse(ANY);
      case RECORD -> {
        List<String> recordNames =
            Stream.concat(enclosing.stream(), Stream.of(schema.getFullName())).toList();
        yield createStruct(
            schema.getFields().stream().map(Schema.Field::name).toList(),
            schema.getFields().stream()
                .map(field -> mapAvroSchema(field.schema(), recordNames, depth + 1))
                .toList());
      }
    };
  }

  private boolean isTooLarge(int depth) {
    return depth > MAX_DEPTH || ++nodeCount > MAX_NODES;
  }

  private DuckDbType mapFields(Collection<Field> fields, int depth) {
    return createStruct(
        fields.stream().map(Field::name).toList(),
        fields.stream().map(field -> mapStoredType(field.type(), depth)).toList());
  }

  /// Fields without names are `f0`, `f1` and so on.
  private static DuckDbType createStruct(List<String> names, List<DuckDbType> fieldTypes) {
    SequencedMap<String, DuckDbType> fields = new LinkedHashMap<>();
    for (int i = 0; i < fieldTypes.size(); i++) {
      fields.put(names.isEmpty() ? "f" + i : names.get(i), fieldTypes.get(i));
    }
    return fields.size() == fieldTypes.size() ? createStruct(fields) : ANY;
  }

  /// Returns `JSON` unless `fields` is non-empty and its names are valid and unique ignoring case,
  /// as DuckDB requires.
  private static DuckDbType createStruct(SequencedMap<String, DuckDbType> fields) {
    long validNameCount =
        fields.keySet().stream()
            .filter(name -> !name.isEmpty() && name.indexOf(0) < 0 && TEXT.isValid(name))
            .map(name -> name.toLowerCase(Locale.ROOT))
            .distinct()
            .count();
    return validNameCount > 0 && validNameCount == fields.size()
        ? new DuckDbType.Struct(fields)
        : ANY;
  }
}
