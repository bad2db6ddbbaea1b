package io.stateward.cli;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.reflect.AccessFlag;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Finds the `LinkageError`s that a class could throw on a class path, without executing it.
final class LinkageChecker {
  private final ClassLoader classLoader;
  private final Map<String, Optional<ClassModel>> classesByName = new HashMap<>();

  LinkageChecker(ClassLoader classLoader) {
    this.classLoader = classLoader;
  }

  /// Lists the missing classes and members that a class refers to, and the abstract methods that it
  /// fails to implement.
  ///
  /// @param className in internal form, such as `java/lang/String`
  List<String> findErrors(String className) {
    ClassModel model = findClass(className).orElseThrow();
    List<String> errors = new ArrayList<>();
    for (var entry : model.constantPool()) {
      if (entry instanceof ClassEntry type && isChecked(type)) {
        if (findClass(type.asInternalName()).isEmpty()) {
          errors.add(className + " refers to " + type.asInternalName());
        }
      } else if (entry instanceof MemberRefEntry member && isChecked(member.owner())) {
        String signature = member.name().stringValue() + member.type();
        if (!isDeclared(member.owner().asInternalName(), signature)) {
          errors.add(className + " refers to " + member.owner().asInternalName() + "." + signature);
        }
      }
    }
    if (!model.flags().has(AccessFlag.ABSTRACT)) {
      Map<Boolean, Set<String>> methodsByAbstractness =
          streamHierarchy(className)
              .flatMap(type -> type.methods().stream())
              .collect(
                  Collectors.partitioningBy(
                      method -> method.flags().has(AccessFlag.ABSTRACT),
                      Collectors.mapping(LinkageChecker::getSignature, Collectors.toSet())));
      methodsByAbstractness.get(true).stream()
          .filter(signature -> !methodsByAbstractness.get(false).contains(signature))
          .forEach(signature -> errors.add(className + " does not implement " + signature));
    }
    return errors;
  }

  /// The JDK is the same on every class path, and has signature-polymorphic methods.
  private static boolean isChecked(ClassEntry type) {
    return !type.asSymbol().isArray() && !type.asInternalName().startsWith("java/");
  }

  private boolean isDeclared(String owner, String signature) {
    Stream<ClassModel> candidates =
        signature.startsWith("<init>") ? findClass(owner).stream() : streamHierarchy(owner);
    return candidates
        .flatMap(type ->
            Stream.concat(
                type.methods().stream().map(LinkageChecker::getSignature),
                type.fields().stream()
                    .map(field -> field.fieldName().stringValue() + field.fieldType())))
        .anyMatch(signature::equals);
  }

  private static String getSignature(MethodModel method) {
    return method.methodName().stringValue() + method.methodType();
  }

  /// Returns a class and all its supertypes.
  private Stream<ClassModel> streamHierarchy(String className) {
    return findClass(className).stream()
        .flatMap(type ->
            Stream.concat(
                Stream.of(type),
                Stream.concat(type.superclass().stream(), type.interfaces().stream())
                    .flatMap(supertype -> streamHierarchy(supertype.asInternalName()))));
  }

  private Optional<ClassModel> findClass(String className) {
    return classesByName.computeIfAbsent(
        className,
        _ -> {
          try (InputStream in = classLoader.getResourceAsStream(className + ".class")) {
            return in == null
                ? Optional.empty()
                : Optional.of(ClassFile.of().parse(in.readAllBytes()));
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }
}
