package io.stateward.savepoint.type;

import io.stateward.savepoint.io.ByteReader;
import java.io.ObjectStreamConstants;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Parses a Java serialization stream as data, using the grammar in chapter 6 of the Java Object
/// Serialization Specification. It loads no classes, and so executes no code from the stream.
public final class JavaSerializationParser {
  private static final int MAX_DEPTH = 400;
  private static final int MAX_SUPERCLASSES = 64;

  /// A constant of an enum.
  public record EnumConstant(String name) {}

  /// An array of any component type except `byte`.
  public record Array(List<@Nullable Object> elements) {}

  /// A class descriptor, which describes an object or represents a `Class` value.
  private static final class Descriptor {
    String name = "";
    int flags;
    final List<FieldDescriptor> fields = new ArrayList<>();
    @Nullable Descriptor parent;
  }

  private record FieldDescriptor(char type, String name) {}

  private final ByteReader in;
  private final List<Object> handles = new ArrayList<>();
  private int depth;

  private JavaSerializationParser(ByteReader in) {
    this.in = in;
  }

  /// Reads a stream that contains one object. Returns null, a string, a `byte[]`, an [Array], an
  /// [EnumConstant], a [JavaObject] or a class descriptor. Primitive fields and elements are boxed.
  public static @Nullable Object read(ByteReader in) {
    if (in.readShort() != ObjectStreamConstants.STREAM_MAGIC
        || in.readShort() != ObjectStreamConstants.STREAM_VERSION) {
      throw in.newCorruptionException(
          "invalid Java serialization stream header: expected 0xaced0005");
    }
    return new JavaSerializationParser(in).readContent();
  }

  private @Nullable Object readContent() {
    return readContent(in.readByte());
  }

  private @Nullable Object readContent(byte tag) {
    if (++depth > MAX_DEPTH) {
      throw in.newCorruptionException(
          "Java-serialized object exceeds the maximum nesting depth of " + MAX_DEPTH);
    }
    Object value =
        switch (tag) {
          case ObjectStreamConstants.TC_NULL -> null;
          case ObjectStreamConstants.TC_REFERENCE -> readReference();
          case ObjectStreamConstants.TC_STRING -> registerHandle(in.readUtf());
          case ObjectStreamConstants.TC_LONGSTRING -> registerHandle(readLongString());
          case ObjectStreamConstants.TC_CLASSDESC -> readNewDescriptor();
          case ObjectStreamConstants.TC_PROXYCLASSDESC -> readNewProxyDescriptor();
          case ObjectStreamConstants.TC_CLASS -> registerHandle(readDescriptor());
          case ObjectStreamConstants.TC_ENUM -> readEnumConstant();
          case ObjectStreamConstants.TC_ARRAY -> readArray();
          case ObjectStreamConstants.TC_OBJECT -> readInstance();
          default -> throw newMalformedStreamException("unknown type code " + tag);
        };
    depth--;
    return value;
  }

  private Object readReference() {
    int index = in.readInt() - ObjectStreamConstants.baseWireHandle;
    if (index < 0 || index >= handles.size()) {
      throw newMalformedStreamException("handle index " + index + " is out of range");
    }
    return handles.get(index);
  }

  private <T> T registerHandle(T value) {
    handles.add(value);
    return value;
  }

  /// Decodes in chunks split at character boundaries, because `readUtf` is limited to 65,535 bytes.
  private String readLongString() {
    if (in.readInt() != 0) {
      throw newMalformedStreamException("string length exceeds 32 bits");
    }
    byte[] bytes = in.readBytes(in.readCount(1));
    StringBuilder text = new StringBuilder();
    for (int from = 0, to; from < bytes.length; from = to) {
      to = Math.min(bytes.length, from + 60_000);
      for (int extra = 0; extra < 2 && to < bytes.length && (bytes[to] & 0xc0) == 0x80; extra++) {
        to++;
      }
      byte[] chunk = new byte[2 + to - from];
      chunk[0] = (byte) ((to - from) >> 8);
      chunk[1] = (byte) (to - from);
      System.arraycopy(bytes, from, chunk, 2, to - from);
      text.append(ByteReader.of(in.file(), in.offset(), chunk, 0, chunk.length).readUtf());
    }
    return text.toString();
  }

  private Descriptor readDescriptor() {
    if (readContent() instanceof Descriptor descriptor) {
      return descriptor;
    }
    throw newMalformedStreamException("expected a class descriptor");
  }

  private Descriptor readNewDescriptor() {
    Descriptor descriptor = registerHandle(new Descriptor());
    descriptor.name = in.readUtf();
    in.readLong();
    descriptor.flags = in.readUnsignedByte();
    for (int remainingCount = in.readUnsignedShort(); remainingCount > 0; remainingCount--) {
      FieldDescriptor field = new FieldDescriptor((char) in.readUnsignedByte(), in.readUtf());
      if (field.type() == 'L' || field.type() == '[') {
        readContent();
      }
      descriptor.fields.add(field);
    }
    return readDescriptorTail(descriptor);
  }

  private Descriptor readNewProxyDescriptor() {
    Descriptor descriptor = registerHandle(new Descriptor());
    descriptor.name = "proxy";
    for (int remainingCount = in.readCount(2); remainingCount > 0; remainingCount--) {
      in.readUtf();
    }
    return readDescriptorTail(descriptor);
  }

  private Descriptor readDescriptorTail(Descriptor descriptor) {
    readAnnotation(new JavaObject(descriptor.name));
    descriptor.parent = readContent() instanceof Descriptor parent ? parent : null;
    return descriptor;
  }

  private Object readEnumConstant() {
    readDescriptor();
    int handle = handles.size();
    handles.add(new EnumConstant(""));
    if (!(readContent() instanceof String name)) {
      throw newMalformedStreamException("expected an enum constant name");
    }
    handles.set(handle, new EnumConstant(name));
    return handles.get(handle);
  }

  private Object readArray() {
    String name = readDescriptor().name;
    if (name.length() < 2) {
      throw newMalformedStreamException("invalid array class name '" + name + "'");
    }
    int length = in.readCount(1);
    if (name.charAt(1) == 'B') {
      return registerHandle(in.readBytes(length));
    }
    Array array = registerHandle(new Array(new ArrayList<>()));
    for (int i = 0; i < length; i++) {
      array.elements().add(readValue(name.charAt(1)));
    }
    return array;
  }

  private Object readInstance() {
    Descriptor descriptor = readDescriptor();
    JavaObject object = registerHandle(new JavaObject(descriptor.name));
    if ((descriptor.flags & ObjectStreamConstants.SC_EXTERNALIZABLE) != 0) {
      object.hasCustomSerialForm = true;
      readAnnotation(object);
      return object;
    }
    List<Descriptor> hierarchy = new ArrayList<>();
    for (Descriptor level = descriptor; level != null; level = level.parent) {
      if (hierarchy.size() == MAX_SUPERCLASSES) {
        throw newMalformedStreamException("class hierarchy depth exceeds " + MAX_SUPERCLASSES);
      }
      hierarchy.add(level);
    }
    for (Descriptor level : hierarchy.reversed()) {
      // Iterates by index: a malicious stream can use a descriptor while its fields are being read.
      for (int i = 0; i < level.fields.size(); i++) {
        FieldDescriptor field = level.fields.get(i);
        object.hasCustomSerialForm |= object.fields.containsKey(field.name());
        object.fields.put(field.name(), readValue(field.type()));
      }
      if ((level.flags & ObjectStreamConstants.SC_WRITE_METHOD) != 0) {
        readAnnotation(object);
      }
    }
    return object;
  }

  private void readAnnotation(JavaObject owner) {
    for (byte tag = in.readByte(); tag != ObjectStreamConstants.TC_ENDBLOCKDATA; ) {
      owner.hasCustomSerialForm = true;
      switch (tag) {
        case ObjectStreamConstants.TC_BLOCKDATA -> in.skip(in.readUnsignedByte());
        case ObjectStreamConstants.TC_BLOCKDATALONG -> in.skip(in.readCount(1));
        default -> owner.extraObjects.add(readContent(tag));
      }
      tag = in.readByte();
    }
  }

  private @Nullable Object readValue(char type) {
    return switch (type) {
      case 'Z' -> in.readBoolean();
      case 'B' -> in.readByte();
      case 'S' -> in.readShort();
      case 'C' -> in.readChar();
      case 'I' -> in.readInt();
      case 'J' -> in.readLong();
      case 'F' -> in.readFloat();
      case 'D' -> in.readDouble();
      case 'L', '[' -> readContent();
      default -> throw newMalformedStreamException("unknown field type code " + (int) type);
    };
  }

  private RuntimeException newMalformedStreamException(String problem) {
    return in.newCorruptionException("malformed Java serialization stream: " + problem);
  }
}
