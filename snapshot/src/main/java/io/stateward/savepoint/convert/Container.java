package io.stateward.savepoint.convert;

import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// A type whose values have children.
abstract sealed class Container extends Shape {
  /// Splits a value into its children, and joins them.
  interface Codec {
    Parts unpack(Object value);

    Object pack(Parts parts);

    /// Returns the transcoder of structs from this codec to `target`, if the pair has one.
    default @Nullable Transcoder createTranscoder(Codec target, MemberMapping[] members) {
      return null;
    }

    static Codec of(Function<Object, Parts> unpack, Function<Parts, Object> pack) {
      return new Codec() {
        @Override
        public Parts unpack(Object value) {
          return unpack.apply(value);
        }

        @Override
        public Object pack(Parts parts) {
          return pack.apply(parts);
        }
      };
    }
  }

  final Codec codec;

  Container(String name, @Nullable Object format, Codec codec) {
    super(name, format);
    this.codec = codec;
  }

  /// A fixed number of members.
  static final class Struct extends Container {
    /// Whether members have names, or only indexes.
    final boolean isNamed;

    private final Supplier<List<Member>> memberFactory;
    private @Nullable List<Member> members;

    /// Creates a struct whose members are created on first use, so that they can refer to it.
    Struct(
        String name,
        @Nullable Object format,
        boolean isNamed,
        Supplier<List<Member>> memberFactory,
        Codec codec) {
      super(name, format, codec);
      this.isNamed = isNamed;
      this.memberFactory = memberFactory;
    }

    List<Member> members() {
      if (members == null) {
        members = memberFactory.get();
      }
      return members;
    }
  }

  /// A list, set or array, whose entries have one child, or a map, whose entries have two.
  static final class Repeated extends Container {
    /// The element, or the key and the value.
    final List<Shape> entry;

    /// Whether the first child of each entry is unique.
    final boolean isUnique;

    Repeated(
        String name, @Nullable Object format, List<Shape> entry, boolean isUnique, Codec codec) {
      super(name, format, codec);
      this.entry = entry;
      this.isUnique = isUnique;
    }

    boolean isMap() {
      return entry.size() == 2;
    }
  }
}
