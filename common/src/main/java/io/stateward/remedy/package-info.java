/// References from library messages to the parameter or operation that resolves a problem.
///
/// A message contains a formatted [Remedy], and never a command-line flag. The libraries format it
/// in terms of their API. An application with another interface provides a [RemedyFormatter].
@NullMarked
package io.stateward.remedy;

import org.jspecify.annotations.NullMarked;
