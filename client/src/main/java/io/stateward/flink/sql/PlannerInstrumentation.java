package io.stateward.flink.sql;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import org.slf4j.LoggerFactory;

/// Adds a listener call to two methods of Flink's planner, before their classes are loaded.
///
/// The planner has no extension point that exposes its exec nodes, and discards them before the job
/// is submitted. A listener receives the method's receiver and first argument when the method
/// returns, and cannot change its result. If installation fails, planning is unaffected and the
/// job's operators have no SQL description.
final class PlannerInstrumentation {
  private static final String PLANNER_PACKAGE = "org.apache.flink.table.planner.";
  private static final String EXEC_NODE_CLASS = PLANNER_PACKAGE + "plan.nodes.exec.ExecNodeBase";
  private static final String LISTENER_FIELD = "stateward$listener";
  private static final ClassDesc LISTENER_TYPE = ClassDesc.of(BiConsumer.class.getName());
  private static final MethodTypeDesc ACCEPT_TYPE =
      MethodTypeDesc.of(ConstantDescs.CD_void, ConstantDescs.CD_Object, ConstantDescs.CD_Object);
  private static final AtomicBoolean IS_INSTALLED = new AtomicBoolean();

  private PlannerInstrumentation() {}

  /// Instruments the planner. Later calls only wait until the first has finished.
  static synchronized void install() {
    if (IS_INSTALLED.getAndSet(true)) {
      return;
    }
    try {
      ClassLoader loader = findPlannerClassLoader();
      addListener(
          loader.loadClass(PLANNER_PACKAGE + "codegen.agg.AggCodeGen"),
          PLANNER_PACKAGE + "codegen.agg.AggsHandlerCodeGenerator",
          "initialAggregateInformation",
          (_, aggregates) -> PlanRecorder.recordAggregates(aggregates));
      addListener(
          loader.loadClass(PLANNER_PACKAGE + "plan.nodes.exec.InputProperty"),
          EXEC_NODE_CLASS,
          "translateToPlan",
          PlanRecorder::recordNode);
      Field counter =
          loader
              .loadClass(PLANNER_PACKAGE + "plan.nodes.exec.ExecNodeContext")
              .getDeclaredField("idCounter");
      counter.setAccessible(true);
      ExecNodeIds.setCounter((AtomicInteger) counter.get(null));
    } catch (IOException | ReflectiveOperationException | RuntimeException | LinkageError e) {
      LoggerFactory.getLogger(PlannerInstrumentation.class)
          .warn("Cannot instrument the SQL planner; job manifests will omit SQL operators", e);
    }
  }

  static ClassLoader findPlannerClassLoader() throws ClassNotFoundException {
    ClassLoader loader = Objects.requireNonNull(PlannerInstrumentation.class.getClassLoader());
    if (loader.getResource(toResourceName(EXEC_NODE_CLASS)) != null) {
      return loader;
    }
    return PlannerObject.callStatic(
            loader.loadClass(PLANNER_PACKAGE + "loader.PlannerModule"), "getInstance")
        .get("submoduleClassLoader")
        .as(ClassLoader.class);
  }

  /// Defines `className` with a call of `listener` before each return of `methodName`.
  ///
  /// @param packageMember a class of the same package, which must not depend on `className`
  private static void addListener(
      Class<?> packageMember,
      String className,
      String methodName,
      BiConsumer<Object, Object> listener)
      throws IOException, ReflectiveOperationException {
    ClassLoader loader = Objects.requireNonNull(packageMember.getClassLoader());
    ClassFile classFile =
        ClassFile.of(
            ClassFile.ClassHierarchyResolverOption.of(
                ClassHierarchyResolver.defaultResolver()
                    .orElse(ClassHierarchyResolver.ofResourceParsing(loader))));
    ClassModel original;
    try (InputStream input = loader.getResourceAsStream(toResourceName(className))) {
      original = classFile.parse(Objects.requireNonNull(input, className).readAllBytes());
    }
    CodeTransform callListener =
        (code, element) -> {
          if (element instanceof ReturnInstruction) {
            code.getstatic(ClassDesc.of(className), LISTENER_FIELD, LISTENER_TYPE)
                .aload(0)
                .aload(1)
                .invokeinterface(LISTENER_TYPE, "accept", ACCEPT_TYPE);
          }
          code.with(element);
        };
    ClassTransform transform =
        ClassTransform.transformingMethodBodies(
                method -> method.methodName().equalsString(methodName), callListener)
            .andThen(
                ClassTransform.endHandler(type ->
                    type.withField(
                        LISTENER_FIELD,
                        LISTENER_TYPE,
                        ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC)));
    MethodHandles.privateLookupIn(packageMember, MethodHandles.lookup())
        .defineClass(classFile.transformClass(original, transform))
        .getField(LISTENER_FIELD)
        .set(null, listener);
  }

  private static String toResourceName(String className) {
    return className.replace('.', '/') + ".class";
  }
}
