package io.stateward.savepoint.row;

import com.dynatrace.hash4j.hashing.Hasher32;
import com.dynatrace.hash4j.hashing.Hashing;
import io.stateward.common.Internal;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.type.Scalar;
import io.stateward.savepoint.type.SqlType;
import io.stateward.savepoint.type.StoredType;
import io.stateward.savepoint.type.VarInts;
import io.stateward.savepoint.value.UserClasses;
import io.stateward.savepoint.value.ValueDecoder;
import java.util.Objects;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/// Computes a key's `hashCode` and key group from its stored bytes, for the types whose usual class
/// is known: the JDK's values, Flink's tuples of them, and SQL's binary rows. A job can store
/// another class in the same layout, so the caller must compare the result with the stored groups.
@Internal
public final class KeyGroupAssigner {
  private static final Hasher32 SQL_ROW_HASHER = Hashing.murmur3_32(42);
  private static final Hasher32 KEY_GROUP_HASHER = Hashing.murmur3_32();

  private KeyGroupAssigner() {}

  /// Returns the key group of the decoded `key`, or empty if the hash function is unknown or `key`
  /// does not have `type`.
  static OptionalInt of(StoredType type, @Nullable Object key, int maxParallelism) {
    var bytes = new GrowableByteArray();
    if (maxParallelism <= 0 || !isHashable(type) || !KeyEncoder.encodeKey(type, key, bytes)) {
      return OptionalInt.empty();
    }
    int hash =
        computeHash(
            type, ByteReader.of("", bytes.toByteArray()), new ValueDecoder(UserClasses.NONE));
    return OptionalInt.of(ofHash(hash, maxParallelism));
  }

  /// Returns the key group that Flink assigns to a key whose `hashCode` is `hash`.
  public static int ofHash(int hash, int maxParallelism) {
    int mixedHash = KEY_GROUP_HASHER.hashIntToInt(hash);
    return mixedHash == Integer.MIN_VALUE ? 0 : Math.abs(mixedHash) % maxParallelism;
  }

  /// Whether [#computeHash] supports `type`.
  public static boolean isHashable(StoredType type) {
    return switch (type) {
      case Scalar scalar -> scalar != Scalar.BYTES && scalar != Scalar.SERIALIZABLE;
      case StoredType.Tuple(String name, var parts) ->
          name.startsWith("org.apache.flink.api.java.tuple.")
              && parts.stream().allMatch(KeyGroupAssigner::isHashable);
      case StoredType.Sql(SqlType.Row _) -> true;
      default -> false;
    };
  }

  /// Reads a key, and returns the `hashCode` that it had in the job.
  public static int computeHash(StoredType type, ByteReader in, ValueDecoder decoder) {
    if (type instanceof Scalar scalar) {
      return switch (scalar) {
        case BYTE -> in.readByte();
        case SHORT -> in.readShort();
        case CHAR -> in.readChar();
        case INT -> in.readInt();
        case LONG, DATE, SQL_DATE, SQL_TIME -> Long.hashCode(in.readLong());
        case STRING -> computeStringHash(in);
        default -> Objects.hashCode(decoder.read(type, in));
      };
    }
    if (type instanceof StoredType.Tuple tuple) {
      int combined = 0;
      for (StoredType field : tuple.parts()) {
        combined = 31 * combined + computeHash(field, in, decoder);
      }
      return combined;
    }
    int length = in.readCount(1);
    int index = in.consumeBytes(length);
    return SQL_ROW_HASHER.hashBytesToInt(in.array(), index, length);
  }

  /// Computes `String.hashCode` without creating a string for ASCII. A stored length of 0 is null.
  private static int computeStringHash(ByteReader in) {
    int length = Math.max(0, VarInts.read(in) - 1);
    int from = in.consumeBytes(length);
    byte[] bytes = in.array();
    int hash = 0;
    for (int i = from; i < from + length; i++) {
      if (bytes[i] < 0) {
        in.rewind(in.offset() - length);
        return VarInts.readChars(in, length).hashCode();
      }
      hash = 31 * hash + bytes[i];
    }
    return hash;
  }
}
