package io.stateward.remedy;

import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;

/// Loads the [RemedyFormatter] on first use.
final class InstalledFormatter {
  static final RemedyFormatter INSTANCE = loadFormatter();

  private InstalledFormatter() {}

  private static RemedyFormatter loadFormatter() {
    try {
      return ServiceLoader.load(RemedyFormatter.class, RemedyFormatter.class.getClassLoader())
          .findFirst()
          .orElseGet(ApiFormatter::new);
    } catch (ServiceConfigurationError _) {
      // A provider from a parent class loader may implement another copy of the interface. That
      // must not hide the error whose message is being formatted.
      return new ApiFormatter();
    }
  }

  private static final class ApiFormatter implements RemedyFormatter {
    @Override
    public String format(Remedy remedy) {
      return remedy.describe();
    }
  }
}
