/// Resolves the offsets of a rewrite's Kafka edits. It is the only package that uses Kafka's
/// client.
@NullMarked
package io.stateward.kafka;

import org.jspecify.annotations.NullMarked;
