package io.stateward.remedy;

/// Formats each [Remedy] in the terms of an application's interface, such as its flags.
///
/// The first provider that [java.util.ServiceLoader] finds is used for every library message.
/// Messages are passed on as text, in rows, reports and the output of child JVMs and batch tasks,
/// so a remedy is formatted when its message is created and not when it is displayed.
@FunctionalInterface
public interface RemedyFormatter {
  /// Returns a noun phrase, without final punctuation, that can be inserted into a sentence.
  String format(Remedy remedy);

  /// Returns the provider on the class path, or else a formatter that calls [Remedy#describe].
  static RemedyFormatter getInstalled() {
    return InstalledFormatter.INSTANCE;
  }
}
