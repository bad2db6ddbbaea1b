package io.stateward.testdata.types;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/// User classes of the test job. A reader of its snapshots does not have them on its class path.
public final class UserTypes {
  private UserTypes() {}

  public enum Tier {
    FREE,
    PAID
  }

  /// A POJO.
  public static class Account {
    public long id = 7;
    public @Nullable String nickname;
    public Tier tier = Tier.PAID;
  }

  /// A subclass that the job registers.
  public static class Business extends Account {
    public String vat = "DE1";
  }

  /// A subclass that the job does not register.
  public static class Charity extends Account {
    public double share = 0.5;
  }

  /// A POJO from which a field was removed after its serializer snapshot was written.
  public static class Evolved {
    public int bonus = 1;
    public String kept = "yes";
  }

  public record Point(int x, int y) {}

  /// Stored with Java serialization.
  public static final class Receipt implements Serializable {
    private static final long serialVersionUID = 1L;
    public final Integer total = 12;
    public final Tier tier = Tier.FREE;
    public final ArrayList<String> lines = new ArrayList<>(List.of("tea"));
  }

  /// Not a POJO, so Flink serializes it with Kryo.
  public static final class Session {
    public final UUID id;
    public final Map<String, List<Integer>> pages;

    public Session(UUID id, Map<String, List<Integer>> pages) {
      this.id = id;
      this.pages = pages;
    }
  }
}
