package io.stateward.flink.job;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogDatabaseImpl;
import org.apache.flink.table.catalog.GenericInMemoryCatalog;
import org.apache.flink.table.catalog.ObjectPath;
import org.jspecify.annotations.Nullable;

/// A copy-on-write view of a catalog, whose writes are deferred but visible to the session.
///
/// A write first copies its database and object into an in-memory catalog, the overlay, and is made
/// there. From then on that object is read from the overlay. Methods are classified by name, and
/// one that is not known to be a read is deferred, so a method that Flink adds cannot write.
final class DeferredCatalog implements InvocationHandler {
  private static final Pattern READ_METHOD = Pattern.compile("(get|bulkGet|list).*|.*Exists");

  private enum Kind {
    DATABASE,
    TABLE,
    FUNCTION,
    MODEL,
    /// Partitions, statistics and procedures, which the overlay does not copy.
    OTHER;

    static Kind of(String method) {
      if (method.contains("Partition") || method.contains("Statistics")) {
        return OTHER;
      } else if (method.matches("(?i).*database.*")) {
        return DATABASE;
      } else if (method.matches("(?i).*(table|view).*")) {
        return TABLE;
      } else if (method.matches("(?i).*function.*")) {
        return FUNCTION;
      }
      return method.matches("(?i).*model.*") ? MODEL : OTHER;
    }
  }

  private record ObjectKey(Kind kind, ObjectPath path) {}

  private final DeferredChanges changes;
  private final Set<String> copiedDatabases = new HashSet<>();

  /// The databases that were created or dropped: the target's objects in them are not visible.
  private final Set<String> replacedDatabases = new HashSet<>();

  private final Set<ObjectKey> copiedObjects = new HashSet<>();
  private Catalog overlay = createOverlay();
  private Supplier<Catalog> factory;
  private @Nullable Catalog target;

  /// @param factory creates the catalog; it is opened when it is first used
  DeferredCatalog(Supplier<Catalog> factory, DeferredChanges changes) {
    this.factory = factory;
    this.changes = changes;
  }

  /// Replaces the catalog under the overlay, after `ALTER CATALOG`.
  void setFactory(Supplier<Catalog> factory) {
    this.factory = factory;
    target = null;
  }

  Catalog createProxy() {
    return (Catalog)
        Proxy.newProxyInstance(
            Catalog.class.getClassLoader(), new Class<?>[] {Catalog.class}, this);
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // proxy.equals would call this method recursively.
  public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
      throws Exception {
    Object[] args = arguments == null ? new Object[0] : arguments;
    String name = method.getName();
    if (method.getDeclaringClass() == Object.class) {
      return name.equals("equals") ? proxy == args[0] : invokeMethod(this, method, args);
    }
    if (name.equals("open") || name.equals("close")) {
      // Deferred writes need the target even after DROP CATALOG.
      return null;
    }
    if (changes.isEmpty()) {
      discardOverlay();
    }
    if (READ_METHOD.matcher(name).matches()) {
      return invokeRead(method, Kind.of(name), args);
    }
    writeOverlay(method, Kind.of(name), args);
    Catalog destination = getTarget();
    changes.add(() -> invokeMethod(destination, method, args));
    return null;
  }

  private @Nullable Object invokeRead(Method method, Kind kind, Object[] args) throws Exception {
    Object first = args.length == 0 ? null : args[0];
    if (first instanceof ObjectPath path) {
      boolean inOverlay =
          replacedDatabases.contains(path.getDatabaseName())
              || (kind == Kind.OTHER
                  ? copiedObjects.contains(new ObjectKey(Kind.TABLE, path))
                      && !getTarget().tableExists(path)
                  : copiedObjects.contains(new ObjectKey(kind, path)));
      return invokeMethod(inOverlay ? overlay : getTarget(), method, args);
    }
    if (first instanceof String database && copiedDatabases.contains(database)) {
      if (kind == Kind.DATABASE || replacedDatabases.contains(database)) {
        return invokeMethod(overlay, method, args);
      } else if (kind != Kind.OTHER) {
        var names = new TreeSet<>(invokeListMethod(getTarget(), method, args));
        names.removeIf(
            name -> copiedObjects.contains(new ObjectKey(kind, new ObjectPath(database, name))));
        names.addAll(invokeListMethod(overlay, method, args));
        return new ArrayList<>(names);
      }
    }
    if (method.getName().equals("listDatabases")) {
      var names = new TreeSet<>(getTarget().listDatabases());
      names.removeAll(copiedDatabases);
      copiedDatabases.stream().filter(overlay::databaseExists).forEach(names::add);
      return new ArrayList<>(names);
    }
    return invokeMethod(getTarget(), method, args);
  }

  private void writeOverlay(Method method, Kind kind, Object[] args) throws Exception {
    if (kind == Kind.DATABASE && args[0] instanceof String database) {
      copyDatabase(database);
      boolean existed = overlay.databaseExists(database);
      invokeMethod(overlay, method, args);
      if (existed != overlay.databaseExists(database)) {
        replacedDatabases.add(database);
      }
    } else if (kind != Kind.OTHER && args[0] instanceof ObjectPath path) {
      copyObject(kind, path);
      if (method.getName().startsWith("rename") && args[1] instanceof String newName) {
        copyObject(kind, new ObjectPath(path.getDatabaseName(), newName));
      }
      invokeMethod(overlay, method, args);
    }
  }

  private void copyDatabase(String name) throws Exception {
    if (copiedDatabases.add(name) && getTarget().databaseExists(name)) {
      var database = getTarget().getDatabase(name);
      Map<String, String> properties = database.getProperties();
      overlay.createDatabase(
          name, new CatalogDatabaseImpl(properties, database.getComment()), true);
    }
  }

  private void copyObject(Kind kind, ObjectPath path) throws Exception {
    copyDatabase(path.getDatabaseName());
    if (!copiedObjects.add(new ObjectKey(kind, path))
        || replacedDatabases.contains(path.getDatabaseName())) {
      return;
    }
    Catalog source = getTarget();
    if (kind == Kind.TABLE && source.tableExists(path)) {
      overlay.createTable(path, source.getTable(path), false);
    } else if (kind == Kind.FUNCTION && source.functionExists(path)) {
      overlay.createFunction(path, source.getFunction(path), false);
    } else if (kind == Kind.MODEL && source.modelExists(path)) {
      overlay.createModel(path, source.getModel(path), false);
    }
  }

  /// Once every write has been applied, the target is current.
  private void discardOverlay() {
    if (!copiedDatabases.isEmpty()) {
      overlay = createOverlay();
      copiedDatabases.clear();
      replacedDatabases.clear();
      copiedObjects.clear();
    }
  }

  private Catalog getTarget() {
    if (target == null) {
      Catalog created = factory.get();
      created.open();
      target = created;
    }
    return target;
  }

  /// The overlay's default database has a name that no script uses.
  private static Catalog createOverlay() {
    return new GenericInMemoryCatalog("overlay", "$overlay");
  }

  private static List<String> invokeListMethod(Catalog catalog, Method method, Object[] args)
      throws Exception {
    var names = (List<?>) Objects.requireNonNull(invokeMethod(catalog, method, args));
    return names.stream().map(String::valueOf).toList();
  }

  private static @Nullable Object invokeMethod(Object receiver, Method method, Object[] args)
      throws Exception {
    try {
      return method.invoke(receiver, args);
    } catch (InvocationTargetException e) {
      throw e.getCause() instanceof Exception cause ? cause : e;
    }
  }
}
